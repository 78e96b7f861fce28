"""The search for a reply's words."""
