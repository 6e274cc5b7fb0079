"""Nodes and a base station that move."""
