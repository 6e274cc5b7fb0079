"""What the readings say: the field, the sensors, and what heads make of their values."""
