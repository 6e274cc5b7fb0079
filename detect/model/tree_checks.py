"""Check saved trees. Each check raises ValueError.

LightGBM and XGBoost can crash while they read a model, so theirs are checked in the file.
"""

import re
from io import BytesIO
from json import loads
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

UBJSON_NUMBERS = dict(zip("iUIlLdD", ("i1", "u1", ">i2", ">i4", ">i8", ">f4", ">f8"), strict=True))


def require(sound: Any, what: str) -> None:
    if not sound:
        raise ValueError(f"{what} cannot be right")


def check_tree(left: np.ndarray, right: np.ndarray, feature: np.ndarray, features: int) -> None:
    """Every path from node 0 must end in a leaf, whose children are -1."""
    require(len(left) == len(right) == len(feature) > 0, "a tree's size")
    split = left != -1
    children = np.concatenate([left[split], right[split]])
    # The root has no parent and no node has two, so no path can come back to a node.
    inside = ((children > 0) & (children < len(left))).all() and (right[~split] == -1).all()
    require(inside and len(np.unique(children)) == len(children), "a tree's child index")
    require(((feature[split] >= 0) & (feature[split] < features)).all(), "a tree's feature index")


def check_boosters(file: Path) -> None:
    """Check each LightGBM and XGBoost model in a skops file."""
    with ZipFile(file) as archive:
        schema = archive.read("schema.json").decode()
        if "lightgbm" in schema:
            waiting = [loads(schema)]
            while waiting:
                node = waiting.pop()
                if isinstance(node, dict | list):
                    waiting += node.values() if isinstance(node, dict) else node
                elif isinstance(node, str) and node.startswith('"tree\\n'):
                    _lightgbm(loads(node))
        if "xgboost" in schema:
            for name in archive.namelist():
                if name.endswith(".bin") and (raw := archive.read(name)).startswith(b"{L"):
                    saved = _ubjson(BytesIO(raw))
                    _xgboost(saved.get("Model", saved)["learner"])


def _lightgbm(text: str) -> None:
    blocks = re.split(r"(?m)^(?=Tree=)", text.partition("end of trees")[0])
    head, *trees = (dict(re.findall(r"(?m)^(\w+)=(.*)$", block)) for block in blocks)
    # It finds each tree by these lengths.
    sizes = [int(size) for size in head["tree_sizes"].split()]
    require(sizes == [len(block) for block in blocks[1:]], "the length of a tree")
    classes = int(head["num_class"])
    stated = re.findall(r"num_class:(\d+)", head.get("objective", "")) or [classes]
    require(classes == int(head["num_tree_per_iteration"]) == int(stated[0]), "the classes")
    require(len(trees) % classes == 0, "the number of trees")
    for tree in trees:
        leaves = int(tree["num_leaves"])
        values = np.array(tree["leaf_value"].split(), float)
        require(len(values) == leaves and np.isfinite(values).all(), "a tree's values")
        if leaves > 1:
            names = ("left_child", "right_child", "split_feature", "decision_type", "threshold")
            left, right, feature, kind, border = (np.array(tree[n].split(), float) for n in names)
            require(len(kind) == len(border) == len(left) == leaves - 1, "a tree's size")
            sets = border[kind % 2 == 1]
            require(((sets >= 0) & (sets < int(tree["num_cat"]))).all(), "a split by category")
            # Leaf k is written as -1 - k. Here the leaves follow the splits.
            left, right = (np.where(way < 0, leaves - 2 - way, way) for way in (left, right))
            left, right, feature = (np.append(a, [-1] * leaves) for a in (left, right, feature))
            check_tree(left, right, feature, int(head["max_feature_idx"]) + 1)


def _xgboost(learner: dict[str, Any]) -> None:
    booster, shape = learner["gradient_booster"], learner["learner_model_param"]
    model = booster.get("gbtree", booster)["model"]
    if "trees" not in model:  # a linear booster
        return
    groups, trees = np.asarray(model["tree_info"]), model["trees"]
    require(len(groups) == len(trees), "the number of trees")
    require(sorted(tree["id"] for tree in trees) == list(range(len(trees))), "the trees' numbers")
    require(((groups >= 0) & (groups < max(int(shape["num_class"]), 1))).all(), "a tree's class")
    for tree in trees:
        names = ("left_children", "right_children", "split_indices", "parents")
        left, right, feature, parents = (np.asarray(tree[name]) for name in names)
        if "leaf_weights" in tree:  # each leaf holds a vector, whose number is its right child
            count = len(tree["leaf_weights"]) // int(tree["tree_param"]["size_leaf_vector"])
            require(np.isin(right[left == -1], np.arange(count)).all(), "a tree's leaf index")
            right = np.where(left == -1, -1, right)
        check_tree(left, right, feature, int(shape["num_feature"]))
        require(((parents[1:] >= 0) & (parents[1:] < len(left))).all(), "a tree's parent index")


def _ubjson(stream: BytesIO, kind: str = "") -> Any:
    """The next value, in the part of Universal Binary JSON that XGBoost writes."""
    kind = kind or stream.read(1).decode()
    if kind in UBJSON_NUMBERS:
        number = np.dtype(UBJSON_NUMBERS[kind])
        return np.frombuffer(stream.read(number.itemsize), number).item()
    if kind == "S":
        return stream.read(_ubjson(stream)).decode()
    if kind == "{":
        table = {}
        while (kind := stream.read(1).decode()) != "}":
            name = stream.read(_ubjson(stream, kind)).decode()
            table[name] = _ubjson(stream)
        return table
    if kind == "[":
        if stream.read(1) == b"#":
            return [_ubjson(stream) for _ in range(_ubjson(stream))]
        number = np.dtype(UBJSON_NUMBERS[stream.read(2).decode()[0]])  # after $, and before #
        return np.frombuffer(stream.read(_ubjson(stream) * number.itemsize), number)
    return {"T": True, "F": False, "Z": None}[kind]
