"""Optimisers, compared at equal budgets over many seeds."""
