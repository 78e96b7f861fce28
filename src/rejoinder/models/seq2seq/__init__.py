"""The networks of Hua and Wang (2018)."""
