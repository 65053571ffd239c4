"""Boosted trees: grown by LightGBM, then kept as plain arrays, so that re-scoring need not import it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reopt.support.arrays import Floats, Ints
from reopt.support.compiled import kernel
from reopt.support.errors import UserError

_DEPTH = 4
_SPLITS = 2**_DEPTH - 1
_MOST_TREES, _HITS_A_TREE = 100, 22
_SETTINGS = {
    "objective": "cross_entropy",
    "max_depth": _DEPTH,
    "num_leaves": _SPLITS + 1,
    "learning_rate": 0.105,
    "min_data_in_leaf": 30,
    "min_sum_hessian_in_leaf": 1,
    "lambda_l2": 20,
    "feature_fraction": 0.25,
    "feature_pre_filter": False,
    "max_bin": 63,
    "bin_construct_sample_cnt": 4000,  # Ample for so few bins, and much faster than the default.
    "num_threads": 1,  # Folds run side by side instead.
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}


@dataclass(frozen=True, eq=False)
class Forest:
    """Complete binary trees, a row each. Node n has children 2n + 1 (up to its threshold) and 2n + 2."""

    feature: Ints
    threshold: Floats
    leaf: Floats

    def __post_init__(self) -> None:
        for name, kind, width in (("feature", np.int64, 0), ("threshold", float, 0), ("leaf", float, 1)):
            array = np.asarray(getattr(self, name), kind).reshape(len(self.leaf), _SPLITS + width)
            object.__setattr__(self, name, np.ascontiguousarray(array))

    def correction(self, features: Floats) -> Floats:
        """The sum of each row's leaves."""
        out = np.zeros(len(features))
        _descend(features, self.feature, self.threshold, self.leaf, out)
        return out


@kernel
def _descend(features: Floats, feature: Ints, threshold: Floats, leaf: Floats, out: Floats) -> None:
    one = np.uint64(1)  # Unsigned indices spare a check for negative ones at every step.
    for row in range(len(features)):
        total = 0.0
        for tree in range(len(leaf)):
            node = np.uint64(0)
            for _ in range(_DEPTH):
                above = features[row, np.uint64(feature[tree, node])] > threshold[tree, node]
                node = node + node + one + np.uint64(above)
            total += leaf[tree, node - np.uint64(_SPLITS)]
        out[row] = total


def train_forest(
    features: Floats, base: Floats, target: Floats, weight: Floats, hits: float, seed: int
) -> Forest:
    """Grow trees that correct `base`; the fewer the `hits`, the fewer the trees."""
    try:
        import lightgbm
    except OSError as error:
        raise UserError(
            f"LightGBM cannot be loaded ({error}). It needs the system's OpenMP library: "
            "`apt-get install libgomp1` on Debian and Ubuntu, or `brew install libomp` on macOS."
        ) from None

    settings = _SETTINGS | {"seed": seed}
    data = lightgbm.Dataset(features, target, weight=weight, init_score=base, params=settings)
    trees = int(np.clip(hits / _HITS_A_TREE, 1, _MOST_TREES))
    forest = flatten(lightgbm.train(settings, data, trees).dump_model())
    # Rounded so that they store compactly. LightGBM marks the end of a range with 1e300.
    threshold = np.clip(forest.threshold, -1e30, 1e30).astype(np.float32)
    return Forest(forest.feature, threshold, forest.leaf.astype(np.float16))


def flatten(dump: dict[str, Any]) -> Forest:
    """From LightGBM's `dump_model`. A branch that ends early is padded with copies of its leaf."""
    trees = len(dump["tree_info"])
    forest = Forest(
        np.zeros((trees, _SPLITS), int), np.zeros((trees, _SPLITS)), np.zeros((trees, _SPLITS + 1))
    )

    def fill(tree: int, node: int, branch: dict[str, Any]) -> None:
        if node >= _SPLITS:
            forest.leaf[tree, node - _SPLITS] = branch["leaf_value"]
            return
        forest.feature[tree, node] = branch.get("split_feature", 0)
        forest.threshold[tree, node] = branch.get("threshold", 0)
        fill(tree, 2 * node + 1, branch.get("left_child", branch))
        fill(tree, 2 * node + 2, branch.get("right_child", branch))

    for tree, info in enumerate(dump["tree_info"]):
        fill(tree, 0, info["tree_structure"])
    return forest
