"""One reader for each kind of document. Each is imported only when a file needs it."""
