import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsnlab.detect.search.sampling import by_hardness, by_rarity, uniform


@given(
    st.lists(st.integers(1, 300), min_size=1, max_size=6), st.integers(1, 400), st.integers(0, 9)
)
def test_samples_have_their_size_keep_every_class_and_nest(sizes, size, seed):
    y = np.repeat(np.arange(len(sizes)), sizes)
    for sampler in (uniform(y, seed), by_rarity(y, seed)):
        rows = sampler.draw(size).rows
        assert len(set(rows)) == min(max(size, len(sizes)), len(y))
        assert set(y[rows]) == set(y)
        assert set(rows) <= set(sampler.draw(2 * size).rows)


def test_weights_restore_the_class_counts():
    y = np.repeat([0, 1, 2], [20_000, 500, 20])
    samples = [by_rarity(y, seed).draw(600) for seed in range(30)]
    counts = np.mean([np.bincount(y[s.rows], s.weights) for s in samples], axis=0)
    assert counts == pytest.approx([20_000, 500, 20], rel=0.03)


def test_rows_near_the_boundary_are_favoured():
    rng = np.random.default_rng(0)
    X = rng.random((20_000, 2))
    y = (X[:, 0] + rng.normal(0, 0.01, len(X)) > 0.5).astype(int)
    sample = by_hardness(X, y, 0, 1).draw(1000)
    near = np.abs(X[sample.rows, 0] - 0.5) < 0.025
    assert near.mean() > 0.3
    assert np.average(near, weights=sample.weights) == pytest.approx(0.05, abs=0.015)
