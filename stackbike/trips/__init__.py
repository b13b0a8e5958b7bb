"""Raw trip records to a time-by-zone table, and the summaries that the report shows."""
