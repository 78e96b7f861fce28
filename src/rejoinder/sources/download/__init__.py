"""Fetching the public sources that the pipeline reads."""
