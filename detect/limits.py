"""The range of each number that several commands take."""

from wsnlab.detect.errors import DataError

LIMITS = {
    "seed": (0, 2**32 - 1),  # scikit-learn's
    "seeds": (1, 100),
    "folds": (1, 100),
    "rows": (200, 10**9),  # a label has at most 200 classes
    "jobs": (1, 4096),
}


def checked(keyword: str, value: int) -> int:
    """`value`, if it is in the range of `keyword`."""
    low, high = LIMITS[keyword]
    if not low <= value <= high:
        raise DataError(f"`{keyword}=` must be from {low} to {high}, not {value}.")
    return value


def cores(jobs: int | None) -> int:
    """How many cores to use: `jobs`, or all, and never more than there are."""
    from joblib import cpu_count

    return cpu_count() if jobs is None else min(checked("jobs", jobs), cpu_count())
