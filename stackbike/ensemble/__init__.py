"""The meta-learner: arrays in, arrays out."""
