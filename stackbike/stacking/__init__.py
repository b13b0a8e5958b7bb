"""From a run's trials to a stack, and from a stack to predictions."""
