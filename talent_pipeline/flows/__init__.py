"""Moves to counts by region and segment, and how complete each year is."""
