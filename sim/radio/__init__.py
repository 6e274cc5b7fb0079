"""Radios, and the channel between them."""
