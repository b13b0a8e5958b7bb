"""Each module here defines `FAMILY`, and imports its library only when it fits."""
