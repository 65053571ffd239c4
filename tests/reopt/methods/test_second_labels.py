import numpy as np

from reopt.features.queries import Queries
from reopt.methods.second_labels.confusions import Confusions
from reopt.methods.second_labels.proposals import propose
from tests.scenes import detections_of, truth_of


def test_proposals_follow_confusions_and_never_repeat_a_label_of_the_box():
    box = [0, 0, 10, 10]
    truth = truth_of([(image, 2, box) for image in range(30)], images=30)
    found = detections_of(
        [(image, label, box, 0.9 - label / 2) for image in range(30) for label in (0, 1)], images=30
    )
    confusions = Confusions.of(truth, found, np.ones(len(found), bool))
    assert (confusions.detected.tolist(), confusions.actual.tolist()) == ([0, 1], [2, 2])
    assert confusions.count.tolist() == [30, 30]
    proposals = propose(Queries.own(found), confusions.rates(np.zeros((3, 3, 0))), confusions.worth, 0.0)
    assert proposals.row.tolist() == list(range(0, 60, 2))
    assert set(proposals.label.tolist()) == {2}
