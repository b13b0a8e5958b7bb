"""The files and text that the workflows write."""
