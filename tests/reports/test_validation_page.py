import dataclasses
import json
import os
import subprocess
from html.parser import HTMLParser

import pytest

import nnrw
from nnrw.histograms.observables import Binning, Observable
from nnrw.toy.histories import N_EM
from nnrw.toy.toy import Toy

MARKUP = r'<script>document.title="ran"</script><img src=x> $\nosuch{ & {{ 7 * 7 }} é'
COPIES = 150


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Many histograms of several kinds, with markup wherever a user's text can be."""
    run = Toy([(0.112, 1), (0.115, 1), (0.121, 1), (0.124, 1)]).run(30_000, jobs=1)
    tally, labels = run.tallies[N_EM.path], {"Title": MARKUP, "XLabel": MARKUP}
    binnings = [
        Binning("dd", ((0.0, 1.0, 2.0), (0.0, 1.0, 2.0, 3.0, 4.0))),
        Binning("s", (tuple(f"{MARKUP} {n}" for n in range(8)),)),
        N_EM.binning,
    ]
    observables = [Observable(f"/../{MARKUP}/{n}", binnings[n % 3], labels) for n in range(COPIES)]
    tallies = {one.path: dataclasses.replace(tally, observable=one) for one in observables}
    empty = {name: 0 * getattr(tally, name) for name in ("total", "variance", "entries")}
    tallies[N_EM.path] = dataclasses.replace(tally, **empty)
    variations = {f"{MARKUP} {name}": point for name, point in run.couplings.variations.items()}
    couplings = dataclasses.replace(run.couplings, variations=variations)
    run = dataclasses.replace(run, name=MARKUP, tallies=tallies, couplings=couplings)
    folder = tmp_path_factory.mktemp("validation") / "report"
    nnrw.validate(run, modes="leave-one-out").save(folder, plotted=1)
    return folder


def test_the_folder_holds_strict_json_and_both_formats(report):
    summary = json.loads((report / "summary.json").read_text("utf-8"), parse_constant=pytest.fail)
    assert summary["bins"] == {"trusted": 8 * COPIES, "missed": 0, "low_statistics": 0, "empty": 8}
    assert (summary["energy"], summary["level"]) == (None, "parton")
    assert summary["histograms"][N_EM.path]["errors"] == [None] * 8
    pngs, pdfs = ({p.stem for p in report.glob(f"plots/*.{end}")} for end in ("png", "pdf"))
    assert pngs == pdfs
    assert len(pngs) == 5
    assert [path.name for path in report.parent.iterdir()] == ["report"]


def test_the_page_stands_alone_and_keeps_names_as_text(report):
    page = Page((report / "index.html").read_text("utf-8"))
    assert "script" not in page.tags
    assert "parton level" in page.text
    assert all(link.startswith(("data:image/png", "#")) for link in page.links)
    assert all(f"/../{MARKUP}/{n} " in page.text for n in range(COPIES))
    assert f"{MARKUP} ASMZ=0.115" in page.text
    assert page.text.index("1200 of 1208 bins can be trusted") < page.text.index(N_EM.path)


@pytest.mark.chromium
def test_a_browser_shows_the_same(report, tmp_path):
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom" + " no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path}"]
    address = (report / "index.html").as_uri()
    shown = subprocess.run([*command, address], capture_output=True, check=True, timeout=120)
    page = Page(shown.stdout.decode())
    assert "script" not in page.tags
    assert f"Validation of {MARKUP}" in page.text
    assert "1200 of 1208 bins can be trusted" in page.text
