"""Level-0 models: one protocol, and a module and a search space for each family."""
