"""Folds, and everything that a model may know about a row."""
