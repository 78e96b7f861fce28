"""The scores of a reply."""
