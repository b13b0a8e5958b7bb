"""Plotly figures as plain dictionaries. Nothing here knows what they show."""
