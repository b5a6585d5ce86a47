import os

import pytest

from nnrw.base.errors import NnrwError
from nnrw.sherpa.installation import find_installation


@pytest.mark.sherpa
@pytest.mark.sherpa2
def test_path_given_then_sherpa_config_then_wheel(request, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    wheel = find_installation()
    assert wheel.major == 3
    conda = request.config.rootpath / ".conda-sherpa2"
    monkeypatch.setenv("PATH", f"{conda}/bin:{os.environ['PATH']}")
    assert find_installation().version == "2.2.16"
    for path in wheel.prefix, wheel.prefix / "bin", wheel.executable:
        assert find_installation(path) == wheel


@pytest.mark.parametrize("name", ["", "missing"])
def test_a_path_without_sherpa(tmp_path, name):
    with pytest.raises(NnrwError, match="not a Sherpa installation"):
        find_installation(tmp_path / name)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "number of events"),
        (("-n", 5, "--alphas", 118), "alphaS"),
        (("-n", 5, "--scale", "nan"), "scale factor"),
        (("-n", 5, "--timeout", 0), "timeout"),
        (("-n", 5, "-a", "MISSING.cc"), "MISSING.cc: no such file"),
        (("-n", 5, "--sherpa", "nowhere"), "nowhere"),
    ],
)
def test_bad_options_write_nothing(cli, tmp_path, options, cause):
    outcome = cli("run", "thrust", *options, "-o", tmp_path / "run")
    assert (outcome.status, cause in outcome.err) == (1, True), outcome.err
    assert not list(tmp_path.iterdir())
