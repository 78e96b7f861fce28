"""The networks, their folders, and the search for their words."""
