"""The human study of the thesis's 7.2: its threads, their ratings, and table 7.2."""
