"""Generating outputs, and scoring them."""
