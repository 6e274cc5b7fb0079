"""One round: its state, and each of its phases."""
