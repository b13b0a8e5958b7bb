"""The record of a workspace: JSON and arrays under `runs/`."""
