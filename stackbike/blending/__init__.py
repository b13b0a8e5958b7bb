"""The meta-learner, and the predictions and files that come from it."""
