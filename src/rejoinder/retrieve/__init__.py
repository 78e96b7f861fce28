"""Finding passages: BM25, embedded or on a search server."""
