"""The systems that turn a debate into a reply."""
