"""What to try next, and racing each trial against the blend so far."""
