"""Testing a detector, and its scores."""
