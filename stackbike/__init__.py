"""Tune and stack models for timestamped demand."""
