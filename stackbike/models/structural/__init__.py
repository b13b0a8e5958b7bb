"""The structural baseline and its companions: tools that a family may use, or not."""
