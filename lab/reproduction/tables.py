"""The rows of the papers' comparison tables, and how each one is run here."""

from collections.abc import Iterator
from dataclasses import dataclass

from wsnlab.detect.splitting.papers import Claim


@dataclass(frozen=True)
class Row:
    """One row of a paper's table. Its figures are percentages, as printed."""

    table: int
    name: str
    accuracy: float | None = None
    f1: float | None = None
    classifier: str | None = None  # None: the paper's own
    selector: str = "none"
    tuner: str = "none"
    folds: int = 1
    not_run: str = ""  # why

    @property
    def title(self) -> str:
        return f"Table {self.table}: {self.name}"


DEEP, CITED = "a deep network", "another paper's own method"
UNSUPERVISED = "it learns without labels, and the paper gives no settings"

# Accuracy and F1 for each name in turn.
GSWO_SELECTORS = ("none", "whale", "genetic", "sine-cosine", "bat", "gswo")
GSWO_TABLE_6 = {
    "wsn-ds": "98.01 89.01 98.23 90.90 98.24 90.92 98.23 90.88 98.23 90.88 98.25 90.93",
    "wsn-bfsf": "93.81 48.44 96.76 82.91 96.76 82.89 99.13 96.18 99.58 98.45 99.68 98.77",
    "nsl-kdd": "98.40 77.78 98.49 82.92 98.87 88.44 98.42 79.97 98.86 83.31 98.89 89.19",
    "cicids2017": "95.23 41.00 99.00 68.52 99.13 68.84 99.35 79.81 99.01 68.66 99.37 86.22",
}
GSWO_TUNERS = ("grid", "random", "optuna", "gswo")
GSWO_TABLE_8 = {
    "wsn-ds": "99.62 97.42 99.59 97.37 99.60 97.40 99.62 97.47",
    "wsn-bfsf": "99.98 99.98 99.98 99.96 99.97 99.88 99.99 99.99",
    "nsl-kdd": "97.66 94.89 99.76 95.05 99.75 96.21 99.79 96.47",
    "cicids2017": "99.73 92.81 99.73 91.32 99.70 92.88 99.74 95.32",
}
GSWO_TABLE_9 = {"wsn-ds": 99.62, "wsn-bfsf": 99.99, "nsl-kdd": 99.82, "cicids2017": 99.76}
GSWO_TABLE_10 = {
    "wsn-ds": (("CNN", 98.75, 93.60), ("DNN", 96.40, 96.60)),
    "wsn-bfsf": (("LSTM-CNN", 95.75, 95.52), ("GRU", 99.01, 98.99)),
    "nsl-kdd": (("DNN", 94.14, 88.48), ("autoencoder", 89.82, 90.98)),
    "cicids2017": (("DNN", 95.60, 94.70), ("CNN", 98.62, 81.62)),
}

SMA_TABLE_4 = (
    Row(4, "Jaw and Wang", 99.73, not_run=CITED),
    Row(4, "Li and others, with bats", 96.42, not_run=CITED),
    Row(4, "Li and others, with a forest", 95.21, not_run=CITED),
    # The paper has no such row. It shows what keeping only five features costs.
    Row(4, "all features (ours)"),
)
OTHER_PAPERS = {
    # Our copy of this paper lacks the table, and its text gives the figures of one row.
    ("fa-ml", "nsl-kdd"): (
        Row(6, "LightGBM", classifier="lightgbm"),
        Row(6, "random forest", classifier="forest"),
        Row(6, "KNN-PSO", 96.42, 95.42, "knn", "particle-swarm"),
        Row(6, "ALO, with KNN", classifier="knn", selector="ant-lion"),
        Row(6, "XGBoost", classifier="xgboost"),
    ),
    ("bcoa-mlid", "wsn-ds"): (
        Row(4, "AdaBoost", 95.69, 90.31, "adaboost"),
        Row(4, "gradient boosting", 94.58, 93.31, "gradient-boosting"),
        Row(4, "XGBoost", 96.83, 91.52, "xgboost"),
        Row(4, "KNN-AOA", 97.20, 90.23, "knn", "arithmetic"),
        Row(4, "KNN-PSO", 92.89, 92.99, "knn", "particle-swarm"),
    ),
    # The figures of its Tables 3, 6 and 9 are the means of their five folds.
    ("ws-awre", "nsl-kdd"): (
        Row(6, "five folds", 98.90, folds=5),
        Row(12, "SVM", 69.52, not_run="its kernel is not given"),
        Row(12, "SVM-RBF", 92.55, classifier="svm"),
        Row(12, "MLP", 77.41, classifier="mlp"),
        Row(12, "C4.5", 81.00, not_run="our decision tree is CART"),
        Row(12, "CART", 80.30, classifier="tree"),
        Row(12, "naive Bayes", 81.47, classifier="naive-bayes"),
        Row(12, "random forest", 80.67, classifier="forest"),
        Row(12, "Bi-LSTM", 76.37, not_run=DEEP),
        Row(12, "CNN", 95.01, not_run=DEEP),
        Row(12, "CNN-BiLSTM", 80.05, not_run=DEEP),
        Row(12, "SAE-SVM-RBF", 95.27, not_run=DEEP),
        Row(12, "ensemble", 87.28, not_run=CITED),
        Row(12, "CFS + ANN", 97.49, not_run=CITED),
    ),
    ("ws-awre", "cicids2017"): (
        Row(9, "five folds", 96.35, folds=5),
        Row(11, "C5.0, with our CART", 86.457, classifier="tree"),
        Row(11, "random forest", 86.803, classifier="forest"),
        Row(11, "naive Bayes", 79.996, classifier="naive-bayes"),
        Row(11, "SVM", 79.887, classifier="svm"),
    ),
    ("ws-awre", "bot-iot"): (
        Row(3, "five folds", 99.69, folds=5),
        Row(10, "global model", 97.11, 98.31, not_run=CITED),
        Row(10, "local model", 92.97, 94.26, not_run=CITED),
        Row(10, "GAN-AE", 95.12, 96.03, not_run=DEEP),
        Row(10, "k-means", 88.01, 91.98, not_run=UNSUPERVISED),
        Row(10, "one-class SVM", 53.01, 66.70, not_run=UNSUPERVISED),
        Row(10, "isolation forest", 79.98, 83.97, not_run=UNSUPERVISED),
        Row(10, "local outlier factor", 60.63, 65.02, not_run=UNSUPERVISED),
    ),
    ("sma-tree", "nsl-kdd"): SMA_TABLE_4,
    ("sma-svm", "nsl-kdd"): SMA_TABLE_4,
}


def rows_of(claim: Claim) -> list[Row]:
    """The comparisons that the paper prints beside this result."""
    if claim.method == "gswo-catboost":
        return list(_gswo(claim.format))
    return list(OTHER_PAPERS[claim.method, claim.format])


def _gswo(dataset: str) -> Iterator[Row]:
    for name, (accuracy, f1) in zip(GSWO_SELECTORS, _pairs(GSWO_TABLE_6[dataset]), strict=True):
        title = "all features" if name == "none" else f"{name} selects"
        yield Row(6, title, accuracy, f1, selector=name)
    for name, (accuracy, f1) in zip(GSWO_TUNERS, _pairs(GSWO_TABLE_8[dataset]), strict=True):
        yield Row(8, f"{name} tunes", accuracy, f1, tuner=name)
    yield Row(9, "ten folds", GSWO_TABLE_9[dataset], folds=10)
    for name, accuracy, f1 in GSWO_TABLE_10[dataset]:
        yield Row(10, name, accuracy, f1, not_run=DEEP)


def _pairs(text: str) -> Iterator[tuple[float, float]]:
    figures = [float(word) for word in text.split()]
    return zip(figures[::2], figures[1::2], strict=True)
