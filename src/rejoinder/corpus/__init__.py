"""Threads, samples, passages and examples: the plain functions behind the stages."""
