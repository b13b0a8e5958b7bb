"""The task: what to predict, from which rows, judged by which metric."""
