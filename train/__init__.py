"""One training loop, its engines and its checkpoints. `tasks` holds what the loop can train."""
