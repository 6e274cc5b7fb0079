"""The one error that bad input raises."""


class DataError(ValueError):
    """Data, a model or a setting cannot be used. The message names the cause and the fix."""
