"""Counting which labels occur together, and the S that Fang et al. make of the counts."""

import numpy as np
from scipy import sparse

from reopt.data.truth import Truth
from reopt.support.arrays import Floats, Ints


def count_pairs(truth: Truth) -> tuple[Ints, Ints]:
    """n(l), the objects of each label, and n(l,m), the pairs of objects within one image. Crowds count."""
    truth = truth.without_dont_care()
    shape = len(truth.images), len(truth.labels)
    in_image = sparse.csr_array((np.ones(len(truth), np.int64), (truth.image, truth.label)), shape)
    instances = np.bincount(truth.label, minlength=len(truth.labels))
    pairs = (in_image.T @ in_image).toarray()
    np.fill_diagonal(pairs, (pairs.diagonal() - instances) // 2)
    return instances, pairs


def frequency_values(instances: Ints, pairs: Ints, total: int) -> Floats:
    """max(ln(n(l,m) N / (n(l) n(m))), 0), and 0 where a count is 0."""
    together, apart = pairs * float(total), np.outer(instances.astype(float), instances)
    return np.log(np.maximum(np.divide(together, apart, out=np.ones_like(apart), where=apart > 0), 1))
