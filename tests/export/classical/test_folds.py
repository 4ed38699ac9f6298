import numpy as np

from edgefer.export.classical.folds import make_folds


def test_no_subject_is_on_both_sides_of_a_fold():
    subjects = np.arange(120) % 13
    folds = make_folds(np.arange(120) % 4, subjects, 10, 0)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(120))
    assert not any(set(subjects[learn]) & set(subjects[test]) for learn, test in folds)
