"""Models that follow each series through time."""
