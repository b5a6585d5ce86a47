"""Columns that have names are taken by name."""

from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest

from nnrw import NnrwError, kfactor

POINTS = np.array([[400, 1.0], [150, 0.5]])
MODEL = kfactor.load(Path(__file__).with_name("format_1.nnrw"))


def structured(columns):
    return np.rec.fromarrays(list(columns.values()), names=list(columns))


def records(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def named_tuples(columns):
    return [namedtuple("Row", record)(**record) for record in records(columns)]


def frame(columns):
    return pytest.importorskip("pandas").DataFrame(columns)


def frame_rows(columns):
    return [row for _, row in frame(columns).iterrows()]


@pytest.fixture(params=[dict, structured, records, named_tuples, frame, frame_rows])
def container(request):
    return request.param


def test_predicting(container):
    named = container({"label": ["a", "b"], "y": POINTS[:, 1], "pT": POINTS[:, 0]})
    calls = MODEL.predict, MODEL.replicas, MODEL.outside
    for call in *calls, *(fit.predict for fit in kfactor.fit_baselines(MODEL.table).values()):
        np.testing.assert_array_equal(call(named), call(POINTS))


def test_training(container):
    named = container({"y": POINTS[:, 1], "pt": POINTS[:, 0]})
    table = kfactor.KFactorTable(("pt", "y"), named, [1, 1], [0.1, 0.1])
    np.testing.assert_array_equal(table.points, POINTS)


def test_other_names_are_refused(container):
    with pytest.raises(NnrwError, match="no column 'pt'; their columns are y, mass"):
        MODEL.predict(container({"y": POINTS[:, 1], "mass": POINTS[:, 0]}))


def test_a_number_stands_for_a_whole_column():
    expected = MODEL.predict([[150, 1], [400, 1]])
    np.testing.assert_array_equal(MODEL.predict({"y": 1, "pt": [150, 400]}), expected)


def test_a_frame_without_names_and_a_lone_column_are_taken_in_order():
    np.testing.assert_array_equal(MODEL.predict(frame(POINTS)), MODEL.predict(POINTS))
    column = frame({"pt": {"first": 400, "second": 150}})["pt"]
    assert kfactor.KFactorTable("pt", column, [1, 1], [1, 1]).points.tolist() == [[400], [150]]


def test_one_name_is_not_taken_letter_by_letter():
    table = kfactor.read_kfactors(kfactor.EXAMPLE, "pt")
    assert table.inputs == ("pt",)
    assert "polynomial in log pt" in kfactor.fit_baselines(table, "pt")
    assert list(kfactor.fit_baselines(table, "")) == ["polynomial", "spline"]
