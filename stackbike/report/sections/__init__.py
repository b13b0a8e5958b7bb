"""The cards of each section: a summary, its chart, and a sentence on what it says."""
