from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbkeras.core.source import Row, Source
from rbkeras.drawing.cases import drawn_eye
from rbkeras.imaging.signature import Known, signature_of
from rbkeras.imaging.view import make_view
from rbkeras.training.split import deal_folds, originals, split_by_patient


def sources_of(patients, folds=None):
    rows = [Row(patient=str(patient), fold=folds and str(folds[n])) for n, patient in enumerate(patients)]
    return [Source(Path(f"{n}.png"), f"{n}.png", row=row) for n, row in enumerate(rows)]


def signature(rgb):
    return signature_of(make_view(np.ascontiguousarray(rgb)))


@pytest.mark.parametrize(
    "change",
    [
        lambda rgb: cv2.imdecode(cv2.imencode(".jpg", rgb, (cv2.IMWRITE_JPEG_QUALITY, 60))[1], cv2.IMREAD_COLOR),
        lambda rgb: rgb[::2, ::2],
        lambda rgb: rgb[:, ::-1],
        np.rot90,
        lambda rgb: cv2.warpAffine(rgb, cv2.getRotationMatrix2D((320, 240), 12, 1), (640, 480)),
        lambda rgb: cv2.convertScaleAbs(rgb, alpha=0.75),
    ],
)
def test_a_near_copy_is_known_and_another_eye_is_not(sick, healthy, change):
    known = Known([signature(healthy), signature(sick), signature(drawn_eye(7, [(2.0, -2.0, 5.0)]).picture())])
    assert list(known.copies(signature(change(sick)))) == [(0, 1)]


def test_roboflow_s_versions_of_a_photo_are_known_by_their_names():
    names = ["a_jpg.rf.01.jpg", "b_jpg.rf.02.jpg", "a_jpg.rf.03.jpg", "a.jpg"]
    signatures = list(np.random.default_rng(0).integers(-50, 50, (4, 384)))
    assert originals([Source(Path(name), name) for name in names], signatures) == [0, 1, 0, 3]


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 200)), min_size=1, max_size=60), st.integers(0, 9))
def test_no_patient_and_no_copy_is_on_two_sides(photos, seed):
    patients, original = zip(*photos, strict=True)
    sources, sick = sources_of(patients), [patient % 2 == 0 for patient in patients]
    split = split_by_patient(sources, sick, original, seed)
    assert sorted([*split.train, *split.validation, *split.test]) == list(range(len(photos)))
    for keys in (patients, original):
        parts = [{keys[index] for index in part} for part in (split.train, split.validation, split.test)]
        assert sum(map(len, parts)) == len(set(keys))


def test_a_fold_is_never_calibrated_on_and_its_copies_are_not_trained_on():
    sources = sources_of([n // 2 for n in range(240)], [n // 2 % 3 for n in range(240)])
    split = split_by_patient(sources, [n % 8 < 2 for n in range(240)], [2, *range(1, 240)], 0, "1")
    parts = [{sources[index].patient for index in part} for part in (split.train, split.validation, split.test)]
    assert (all(parts), sum(map(len, parts)), {sources[i].row.fold for i in split.test}) == (True, 120, {"1"})
    assert 0 not in (*split.train, *split.validation)


def test_each_dealt_fold_gets_sick_patients_and_whole_ones():
    patients = [n // 3 for n in range(36)]
    folds, _ = deal_folds(sources_of(patients), [patient < 3 for patient in patients], range(36), 3, 0)
    assert (len(set(zip(patients, folds, strict=True))), sorted(folds[0:9:3])) == (12, ["0", "1", "2"])
