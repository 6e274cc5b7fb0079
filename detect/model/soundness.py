"""Check a saved scikit-learn model before it predicts.

Compiled code follows a model's indices and trusts its shapes, so a wrong one would crash Python or
give a wrong answer. Each check raises ValueError.
"""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.ensemble._hist_gradient_boosting.gradient_boosting import BaseHistGradientBoosting
from sklearn.neighbors import BallTree, KDTree, RadiusNeighborsClassifier
from sklearn.neighbors._base import NeighborsBase
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    PowerTransformer,
)
from sklearn.svm._base import BaseLibSVM
from sklearn.tree import BaseDecisionTree
from sklearn.tree._tree import Tree

from wsnlab.detect.model.parts import contents
from wsnlab.detect.model.tree_checks import check_tree, require

# These may rightly refuse a row that was made up.
PARTICULAR = (
    *(FunctionTransformer, OneHotEncoder, OrdinalEncoder),
    *(PowerTransformer, RadiusNeighborsClassifier),
)


def check_parts(model: Any) -> None:
    """Check each part of `model` that compiled code reads, however deep it lies."""
    parts = list(contents(model))
    for kind, check in (
        (BaseDecisionTree, _decision_tree),
        (GradientBoostingClassifier | GradientBoostingRegressor, _boosting),  # it runs its parts
        (BaseHistGradientBoosting, _histogram_boosting),
        (BaseLibSVM, _svm),
        (NeighborsBase, _neighbours),
    ):
        for part in parts:
            # An ensemble also keeps the unfitted estimator that it copies.
            if isinstance(part, kind) and any(name.endswith("_") for name in vars(part)):
                check(part)
    for part in filter(issparse, parts):
        if hasattr(part, "check_format"):
            part.check_format(full_check=True)


def takes_any_row(model: Any) -> bool:
    """Whether an error on a row of zeros can only mean damage."""
    return not any(isinstance(part, PARTICULAR) for part in contents(model))


def _decision_tree(model: Any) -> None:
    tree = model.tree_
    require(isinstance(tree, Tree) and 0 < tree.node_count <= tree.capacity, "a tree's size")
    require(tree.n_features == model.n_features_in_, "a tree's number of features")
    check_tree(tree.children_left, tree.children_right, tree.feature, tree.n_features)
    width = np.max(getattr(model, "n_classes_", 1))
    require(tree.value.shape[1:] == (model.n_outputs_, width), "the shape of a tree's values")
    require(np.isfinite(tree.value).all() and not np.isnan(tree.threshold).any(), "a tree's values")


def _boosting(model: Any) -> None:
    trees, features = model.estimators_, model.n_features_in_
    require(trees.ndim == 2 and trees.size, "the table of trees")
    for tree in trees.flat:
        require(isinstance(tree, BaseDecisionTree), "the table of trees")
        _decision_tree(tree)
        require(tree.n_features_in_ == features, "a tree's number of features")
    if isinstance(model.init_, str) or type(model.init_).__module__ == "sklearn.dummy":
        width = model._raw_predict_init(np.zeros((1, features))).shape[1]
        require(trees.shape[1] == width, "the number of trees in a stage")
    require(trees.shape[1] == model.n_trees_per_iteration_, "the number of trees in a stage")


def _histogram_boosting(model: Any) -> None:
    features, categorical = model.n_features_in_, model._bin_mapper.is_categorical_
    require(len(categorical) == features, "the number of features")
    for stage in model._predictors:
        require(len(stage) == model.n_trees_per_iteration_, "the number of trees in a stage")
        for tree in stage:
            nodes, bitsets = tree.nodes, tree.raw_left_cat_bitsets
            leaf = nodes["is_leaf"] != 0
            left, right = (np.where(leaf, -1, nodes[way].astype(int)) for way in ("left", "right"))
            check_tree(left, right, nodes["feature_idx"], features)
            require(np.isfinite(nodes["value"]).all(), "a tree's values")
            sets = nodes[~leaf & (nodes["is_categorical"] != 0)]
            require(categorical[sets["feature_idx"]].all(), "a split by category")
            require((sets["bitset_idx"] < len(bitsets)).all(), "a split by category")
            require(not len(sets) or bitsets.shape[1] == 8, "a split by category")


def _svm(model: Any) -> None:
    classifies = model._impl in ("c_svc", "nu_svc")
    classes, vectors = len(model._n_support), len(model.support_)
    pairs = classes * (classes - 1) // 2
    require(classes == (len(model.classes_) if classifies else 2), "an SVM's number of classes")
    if classifies:
        counts = model._n_support
        require(counts.min() >= 0 and counts.sum() == vectors, "an SVM's number of vectors")
    if model.kernel == "precomputed" or callable(model.kernel):
        inside = (model.support_ >= 0) & (model.support_ < model.shape_fit_[0])
        require(inside.all(), "an SVM's vectors")
    else:
        require(model.support_vectors_.shape == (vectors, model.n_features_in_), "an SVM's vectors")
    require(model._dual_coef_.shape == (classes - 1, vectors), "an SVM's coefficients")
    require(model._intercept_.shape == (pairs,), "an SVM's intercepts")
    sizes = (pairs,) if classifies and model.probability is True else (0, pairs)
    require(len(model._probA) == len(model._probB) in sizes, "an SVM's probabilities")


def _neighbours(model: Any) -> None:
    rows = model.n_samples_fit_
    require(model._fit_X.shape == (rows, model.n_features_in_), "the shape of the stored rows")
    if hasattr(model, "classes_"):
        known = np.isin(model._y, np.arange(len(model.classes_)))
        require(known.shape == (rows,) and known.all(), "the stored rows' classes")
    if isinstance(model._tree, KDTree | BallTree):
        data, order, nodes, bounds = model._tree.get_arrays()
        require(data.shape == model._fit_X.shape, "the shape of the stored rows")
        require(np.array_equal(np.sort(order), np.arange(rows)), "the order of the stored rows")
        start, end = nodes["idx_start"], nodes["idx_end"]
        parents = np.flatnonzero(nodes["is_leaf"] == 0)
        sides = 2 if isinstance(model._tree, KDTree) else 1
        require(len(nodes) and bounds.shape == (sides, len(nodes), data.shape[1]), "a search tree")
        require(((start >= 0) & (start <= end) & (end <= rows)).all(), "a search tree")
        require((2 * parents + 2 < len(nodes)).all(), "a search tree")
