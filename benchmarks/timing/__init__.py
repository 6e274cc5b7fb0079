"""The parts of speed.py. Only `inputs` loads a heavy library, and it runs in its own process."""
