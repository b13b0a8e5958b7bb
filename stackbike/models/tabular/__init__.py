"""Learners that fit a table of features, and the tables that they are given."""
