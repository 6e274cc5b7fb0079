"""Which rows train a detector, and which test it."""
