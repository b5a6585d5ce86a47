"""The whole job on the toy shower: one run, a model, and bands that meet runs it never saw."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np

from nnrw.base.figure_file import is_figure
from nnrw.base.output import Kind, PathLike, filling, starts_with
from nnrw.histograms.yoda_io.library import YodaMissingError
from nnrw.model.bands_file import BANDS_OUTPUT, write_bands
from nnrw.model.storage import KIND
from nnrw.toy.toy import Toy
from nnrw.training.trainer import train

POINTS = ((0.111, 1.0), (0.121, 0.6))
"""(alphas_mz, scale), neither of them among the training variations."""

# Version 0.1 left no mark in bands.png, which was matplotlib's at 1680 x 870 pixels.
_UNMARKED_PLOT = rb"\x89PNG.{8}IHDR\0\0\x06\x90\0\0\x03\x66.*Matplotlib"
_FILES: dict[str, Callable[[Path], bool]] = {
    "toy.nnrw": KIND.output.recognises,
    "bands.csv": BANDS_OUTPUT.recognises,
    "bands.yoda": BANDS_OUTPUT.recognises,
    "bands.png": lambda file: starts_with(file, _UNMARKED_PLOT) or is_figure(file),
}
DEMO_OUTPUT = Kind("part of a demo", lambda file: _FILES[file.name](file), lambda _: _FILES)


def demo(folder: PathLike, events: int = 500_000, *, force: bool = False) -> str:
    """Write a model, its bands and a plot into `folder`, and return a summary."""
    from nnrw.plots.bands import plot_bands
    from nnrw.plots.style import save

    with filling(folder, DEMO_OUTPUT, force) as draft:
        model = train(Toy().run(events))
        model.save(draft / "toy.nnrw")
        lines = [f"Trained {len(model.bins)} bins x 20 replicas on one run of {events:,} showers."]
        predictions, reruns = {}, {}
        for seed, (alphas, scale) in enumerate(POINTS, start=2):
            label = rf"$\alpha_S(m_Z) = {alphas:g}$, $s = {scale:g}$"
            predictions[label] = bands = model.predict(alphas, scale)
            reruns[label] = rerun = Toy((), alphas, scale).run(events, seed)
            pulls = [
                (bands[path].value - tally.value[0])
                / np.hypot(bands[path].total_error, tally.error[0])
                for path, tally in rerun.tallies.items()
            ]
            lines.append(
                f"alphaS(mZ) = {alphas:g}, scale = {scale:g}: the band meets a separate run at "
                f"chi2 per bin of {np.mean(np.concatenate(pulls) ** 2):.2f}."
            )
        save(plot_bands(predictions, reruns), draft / "bands", formats=("png",))
        first = model.predict(*POINTS[0])
        write_bands(first, draft / "bands.csv")
        try:
            write_bands(first, draft / "bands.yoda")
        except YodaMissingError as missing:
            logging.getLogger("nnrw").warning("no bands.yoda: %s", missing)
        written = sorted(str(Path(folder) / file.name) for file in draft.iterdir())
    return "\n".join([*lines, f"Wrote {', '.join(written)}"])
