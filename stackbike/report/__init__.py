"""The HTML report: `summaries` compute, `plots` draw, `sections` explain, `templates` lay out."""
