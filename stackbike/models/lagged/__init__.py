"""Global forecasters: one learner for all series, on their scaled lags."""
