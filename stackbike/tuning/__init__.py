"""The search: what to try next, racing each trial, and the loop that stores the results."""
