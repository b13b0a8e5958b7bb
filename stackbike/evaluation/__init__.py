"""Folds, and the scoring of out-of-fold predictions."""
