"""What is measured of a round, to become its records."""
