"""A detector: its recipe, its training and its files."""
