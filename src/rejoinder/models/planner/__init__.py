"""The planner of Lin (2020), and its variants."""
