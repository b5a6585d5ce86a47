import io
import json
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nnrw


@pytest.fixture(scope="module")
def file(toy_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "toy.nnrw"
    toy_model.save(path)
    return path


def with_member(file, output, name, change):
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(output, "w") as target:
        for member in source.namelist():
            content = source.read(member)
            target.writestr(member, change(content) if member == name else content)
    return output


@given(alphas=st.floats(0.11, 0.123), scale=st.floats(0.5, 2))
def test_a_loaded_model_predicts_the_same(toy_model, file, alphas, scale):
    loaded = nnrw.load(file).predict(alphas, scale)
    assert loaded.ratios == pytest.approx(toy_model.predict(alphas, scale).ratios, rel=1e-6)


def test_the_same_training_gives_the_same_bytes(toy_run, file, tmp_path):
    nnrw.train(toy_run).save(tmp_path / "again.nnrw")
    assert (tmp_path / "again.nnrw").read_bytes() == file.read_bytes()


@given(share=st.floats(0, 0.999), cut=st.booleans())
def test_damage_is_refused_or_harmless(toy_model, file, tmp_path_factory, share, cut):
    content = bytearray(file.read_bytes())
    position = int(share * len(content))
    content[position] ^= 0x10
    damaged = tmp_path_factory.mktemp("damaged") / "damaged.nnrw"
    damaged.write_bytes(content[:position] if cut else content)
    try:
        ratios = nnrw.load(damaged).predict(0.112).ratios
    except nnrw.NnrwError as error:
        message = str(error)
    else:  # zip has fields, such as the date, that nothing reads
        assert ratios == pytest.approx(toy_model.predict(0.112).ratios, rel=1e-6)
        return
    assert "damaged.nnrw: is damaged" in message


def test_a_newer_format_asks_for_an_upgrade(file, tmp_path):
    def newer(header):
        return json.dumps({**json.loads(header), "format": 3})

    with pytest.raises(nnrw.NnrwError, match=r"model format 3.*upgrade"):
        nnrw.load(with_member(file, tmp_path / "new.nnrw", "header.json", newer))


class Announces:
    def __reduce__(self):
        return print, ("executed",)


def test_a_pickle_is_never_loaded(file, tmp_path, capsys):
    member = io.BytesIO()
    np.save(member, np.array([Announces()]), allow_pickle=True)
    inside = with_member(file, tmp_path / "a.nnrw", "nominal.npy", lambda _: member.getvalue())
    (tmp_path / "b.nnrw").write_bytes(pickle.dumps(Announces()))
    for path in inside, tmp_path / "b.nnrw":
        with pytest.raises(nnrw.NnrwError, match="damaged or not an nnrw model"):
            nnrw.load(path)
    assert not capsys.readouterr().out
