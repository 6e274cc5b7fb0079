"""What each paper did with each dataset, and the figures that it published."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from wsnlab.detect.data.formats import NSL_KDD, WSN_BFSF, words


@dataclass(frozen=True)
class Setup:
    """How one paper prepared and split one dataset."""

    test_share: float = 0.2
    binary: bool = False
    columns: tuple[str, ...] = ()  # identifiers and leaks that it used as features
    merges_files: bool = True  # the publisher's training and test files
    drops_copies: bool = False  # every row that occurs twice goes, the first one too
    normal_share: float = 1.0
    classes: Mapping[str, str] = field(default_factory=dict)  # attacks that it counts elsewhere


SETUPS = {
    ("gswo", "wsn-ds"): Setup(columns=("id", "time", "who_ch"), drops_copies=True),
    ("gswo", "wsn-bfsf"): Setup(columns=WSN_BFSF.identifiers),
    ("gswo", "nsl-kdd"): Setup(
        test_share=0.3,
        columns=("difficulty",),
        classes={"snmpgetattack": "DoS", "worm": "Probe"},  # only these give its Table 3
    ),
    ("gswo", "cicids2017"): Setup(
        columns=("destination_port",), drops_copies=True, normal_share=0.2
    ),
    ("fa-ml", "nsl-kdd"): Setup(binary=True),
    ("ws-awre", "nsl-kdd"): Setup(binary=True),
    ("ws-awre", "cicids2017"): Setup(binary=True, columns=("destination_port",)),
    ("ws-awre", "bot-iot"): Setup(binary=True),
    ("bcoa-mlid", "wsn-ds"): Setup(columns=("id", "time", "who_ch")),
    ("sma", "nsl-kdd"): Setup(binary=True, merges_files=False),
}


WHOLE_ROWS = {
    "wsn-ds": 374_661,
    "wsn-bfsf": 312_106,
    "nsl-kdd": 148_517,
    "cicids2017": 2_830_743,
    "bot-iot": 3_668_522,  # the 5% set
}


def setup_for(paper: str, format: str) -> Setup:
    """The paper's own, else the GSWO paper's for that dataset, else a plain random split."""
    return SETUPS.get((paper, format)) or SETUPS.get(("gswo", format)) or Setup()


@dataclass(frozen=True)
class Claim:
    """One published result, with the subset and the parameters where the paper gives them."""

    method: str
    format: str
    accuracy: float
    f1: float | None = None
    metric: str = "accuracy"  # the score of ours that the paper calls accuracy
    f1_metric: str = "macro_f1"  # and F1
    features: tuple[str, ...] = ()
    params: Mapping[str, Any] = field(default_factory=dict)
    attack_share: float | None = None  # in its confusion matrix, where that is unlike the dataset
    other_splits: tuple[tuple[float, float, float], ...] = ()  # test share, accuracy and F1


def _catboost(*values: float) -> dict[str, Any]:
    names = words("iterations learning_rate depth l2_leaf_reg random_strength bagging_temperature")
    return dict(zip(names, values, strict=True))


# The GSWO paper's Table 5 numbers its features. Only for WSN-DS and NSL-KDD is it clear how.
_GSWO_WSN_DS = words(
    "id adv_s adv_r join_r sch_s data_r data_sent_to_bs dist_ch_to_bs expended_energy"
)
_GSWO_NSL_KDD = (
    *(
        NSL_KDD.columns[k]
        for k in (0, 1, 2, 4, 15, 21, 22, 23, 26, 27, 31, 32, 33, 34, 35, 36, 38, 40)
    ),
    "difficulty",
)
_SMA = words("service src_bytes hot serror_rate dst_host_srv_serror_rate")

CLAIMS = (
    Claim(
        "gswo-catboost",
        "wsn-ds",
        0.9965,
        0.9747,
        features=_GSWO_WSN_DS,
        params=_catboost(370, 0.3033, 6, 2, 8.9063, 0.7031),
    ),
    Claim(
        "gswo-catboost",
        "nsl-kdd",
        0.9976,
        0.9563,
        features=_GSWO_NSL_KDD,
        params=_catboost(515, 0.3, 6, 2, 8.9, 3.3),
    ),
    Claim(
        "gswo-catboost", "cicids2017", 0.9974, 0.9532, params=_catboost(194, 0.2783, 9, 2, 7.707, 2)
    ),
    Claim(
        "gswo-catboost",
        "wsn-bfsf",
        0.9999,
        0.9999,
        params=_catboost(270, 0.28817, 5, 2, 0.15625, 1.09375),
    ),
    Claim(
        "fa-ml",
        "nsl-kdd",
        0.9929,
        0.9623,
        metric="mean_class_accuracy",
        other_splits=((0.1, 0.9929, 0.9623),),
    ),
    Claim("ws-awre", "nsl-kdd", 0.9992, 0.9954, f1_metric="attack_f1"),
    Claim("ws-awre", "cicids2017", 0.98, 0.97, f1_metric="attack_f1", attack_share=0.83),
    Claim("ws-awre", "bot-iot", 0.99783, 0.99705, f1_metric="attack_f1", attack_share=0.32),
    Claim(
        "bcoa-mlid",
        "wsn-ds",
        0.9963,
        0.9428,
        metric="mean_class_accuracy",
        other_splits=((0.3, 0.9918, 0.8570),),
    ),
    Claim("sma-tree", "nsl-kdd", 0.9939, 0.9934, f1_metric="attack_f1", features=_SMA),
    Claim("sma-svm", "nsl-kdd", 0.9611, 0.9573, f1_metric="attack_f1", features=_SMA),
)
