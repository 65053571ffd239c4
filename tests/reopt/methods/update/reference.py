"""The update as its equations read, in dense float64 NumPy, for one image."""

import numpy as np


def either_among_first(order, k):
    chosen = np.zeros(order.shape, bool)
    np.put_along_axis(chosen, order[:, :k], True, axis=1)
    return chosen | chosen.T


def row_shares(matrix):
    sums = matrix.sum(axis=1, keepdims=True)
    return matrix / np.where(sums > 0, sums, 1)


def box_graph(xywh, k):
    x, y = xywh[:, 0] + xywh[:, 2] / 2, xywh[:, 1] + xywh[:, 3] / 2
    distance = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2
    np.fill_diagonal(distance, np.inf)
    return row_shares(either_among_first(np.argsort(distance, axis=1, kind="stable"), min(k, len(x) - 1)))


def label_graph(s, k):
    return row_shares(s * either_among_first(np.argsort(-s, axis=1, kind="stable"), k))


def onto_unit_range(q, epsilon):
    low, high = (-(epsilon - 1) / (2 - epsilon), 1 / (2 - epsilon)) if epsilon > 1 else (0, 1)
    return (q - low) / (high - low)


def iterated(p, xywh, shares, epsilon, box_neighbors=5, iterations=10):
    """`shares` is S', from `label_graph`."""
    a, q, isolated = box_graph(xywh, box_neighbors), p, ~shares.any(axis=1)
    for _ in range(iterations if len(p) > 1 else 0):
        q = (1 - epsilon) * a @ q @ shares.T + epsilon * p
        q[:, isolated] = p[:, isolated]
    return onto_unit_range(q, epsilon)


def solved(p, s, epsilon):
    """The fixed point over all pairs, as one linear system in every entry of Q."""
    boxes, shares = len(p), row_shares(s)
    if boxes == 1:
        return onto_unit_range(p, epsilon)
    system = np.eye(p.size) - (1 - epsilon) * np.kron(row_shares(1 - np.eye(boxes)), shares)
    known = p * np.where(shares.any(axis=1), epsilon, 1)
    return onto_unit_range(np.linalg.solve(system, known.ravel()).reshape(p.shape), epsilon)


def boxes_of(detections):
    """P, its boxes, and the rows of each."""
    if detections.probabilities is not None:
        return (
            detections.probabilities.astype(float),
            detections.xywh,
            [[row] for row in range(len(detections))],
        )
    members = {}
    for row, (box, label) in enumerate(zip(map(tuple, detections.xywh), detections.label, strict=True)):
        repeat = 0
        while label in detections.label[members.get((box, repeat), [])]:
            repeat += 1
        members.setdefault((box, repeat), []).append(row)
    p = np.zeros((len(members), len(detections.labels)))
    for box, rows in enumerate(members.values()):
        p[box, detections.label[rows]] = detections.score[rows]
    return p, np.array([box for box, _ in members]), list(members.values())


def best_labels(q, labels, members):
    new = labels.copy()
    for values, rows in zip(q, members, strict=True):
        had = labels[rows].tolist()
        best = sorted(range(len(values)), key=lambda label: (-values[label], label not in had))[: len(rows)]
        new[[row for row in rows if labels[row] not in best]] = [label for label in best if label not in had]
    return new
