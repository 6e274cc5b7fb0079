"""Scenarios: their keys, and how files become checked settings."""
