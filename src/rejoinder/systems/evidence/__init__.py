"""Finding the statements in a root's documents that argue for an opinion, or against it."""
