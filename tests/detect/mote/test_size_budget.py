import numpy as np
import pytest

from wsnlab.detect.mote.size_budget import SmallCatBoost


@pytest.mark.parametrize(("learning_rate", "l2_leaf_reg"), [(0.5, 1.0), (0.6, 0.2), (1.0, 0.1)])
@pytest.mark.parametrize("seed", range(3))
def test_rare_classes_do_not_drive_the_scores_past_what_a_byte_holds(
    seed, learning_rate, l2_leaf_reg
):
    """Each attack raises a feature of its own, so even the 19 trees that fit get few rows wrong."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(11, 6000, p=[0.7] + [0.03] * 10)
    X = (rng.random((6000, 10)) + 2 * np.eye(11)[truth, 1:]).astype(np.float32)
    y = np.where(rng.random(6000) < 0.002, rng.integers(11, size=6000), truth)
    model = SmallCatBoost(4096, 4, learning_rate, l2_leaf_reg, random_state=seed).fit(X, y)
    assert np.mean(model.predict_proba(X).argmax(axis=1) == truth) > 0.98
