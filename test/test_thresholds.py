import numpy as np

from substation_perception.core.result import Detection
from substation_perception.evaluation.overlap import class_scores
from substation_perception.training.thresholds import Thresholds


def fire(score):
    return Detection("fire", score, (10, 10, 60, 60))


def fitted(true_scores, false_scores):
    truth = [[fire(1.0)]] * len(true_scores) + [[]] * len(false_scores)
    found = [[fire(score)] for score in (*true_scores, *false_scores)]
    thresholds = Thresholds()
    thresholds.add_split(truth, found, ["fire"], class_scores(truth, found, ["fire"]))
    return thresholds.fitted()


def test_a_threshold_flags_nine_in_ten_images_of_its_class():
    scores = np.linspace(0.3, 0.8, 40)
    assert np.mean(scores >= fitted(scores, [0.1] * 50)["fire"]) >= 0.9


def test_a_threshold_is_raised_above_what_clean_images_score():
    assert 0.38 < fitted(np.linspace(0.3, 0.8, 40), [0.38] + [0.1] * 49)["fire"] < 0.39
    assert fitted(np.linspace(0.3, 0.8, 40), [0.45] + [0.1] * 199)["fire"] < 0.4


def test_one_clean_outlier_does_not_cost_a_class_many_of_its_images_but_two_do():
    assert fitted(np.linspace(0.3, 0.8, 40), [0.6] + [0.1] * 49)["fire"] < 0.4
    assert fitted(np.linspace(0.3, 0.8, 40), [0.6] * 2 + [0.1] * 48)["fire"] > 0.6


def test_too_few_boxes_fit_no_threshold():
    assert fitted([0.5] * 14, []) == {}
