"""The stages `passages`, `phrases` and `index` on one machine, without Spark."""
