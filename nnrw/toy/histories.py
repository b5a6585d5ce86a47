"""The toy shower's arrays as jobs, in memory or as YODA objects."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from nnrw_toy import paper

from nnrw.histograms.jobs import Count, Job, Sums
from nnrw.histograms.observables import Binning, Observable
from nnrw.histograms.yoda_io import write

if TYPE_CHECKING:
    from nnrw_toy.generate import Histogram
    from nnrw_toy.generate import Run as Histories

T_LEAD = Observable(
    "/NNRW_TOY/t_lead",
    Binning("d", (tuple(paper.T_LEAD_EDGES.tolist()),)),
    {"Title": "Leading emission scale", "XLabel": r"$t_\mathrm{lead}$ [GeV$^2$]", "LogX": "1"},
)
N_EM = Observable(
    "/NNRW_TOY/N_em",
    Binning("d", (tuple(paper.N_EM_EDGES.tolist()),)),
    {"Title": "Number of emissions", "XLabel": r"$N_\mathrm{em}$"},
)


def jobs_of(histories: "Histories") -> Iterator[Job]:
    for job in range(len(histories.events)):
        events = _events(histories, job)
        sums = {
            observable.path: Sums.of_histogram(
                observable, h.sum_w[job], h.sum_w2[job], h.entries[job] * 1.0, events.sumw
            )
            for observable, h in _histograms(histories)
        }
        yield Job(f"toy job {job + 1}", sums, events)


def yoda_objects(histories: "Histories", job: int, streams: list[str]) -> list[Any]:
    """Return one job as Rivet would write it, the nominal's event counter first."""
    items = write.event_count_objects(streams, _events(histories, job))
    for observable, h in _histograms(histories):
        columns = (h.sum_w, h.sum_wx, h.sum_w2, h.sum_wx2, h.entries)
        moments = np.stack(np.broadcast_arrays(*(c[job] for c in columns)), axis=-1)
        items += write.normalised_histogram_objects(observable, streams, moments)
    return items


def _histograms(histories: "Histories") -> list[tuple[Observable, "Histogram"]]:
    return [(T_LEAD, histories.t_lead), (N_EM, histories.n_em)]


def _events(histories: "Histories", job: int) -> Count:
    return Count(histories.sum_w[job], histories.sum_w2[job], float(histories.events[job]))
