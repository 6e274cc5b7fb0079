"""The commands that train, apply and score detectors."""
