"""Metrics. Each owns its score, scale, row weights, training loss and best point."""
