"""Scored runs side by side: their tables, plots and report."""
