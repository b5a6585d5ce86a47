"""What a job says about its own origin, and the checks that this allows."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import ALPHAS, ME_SCALE, SCALE, Couplings
from nnrw.inputs.run_setup import RunSetup, SetupLedger

DIGITS = 6
"""Of each number in a record, which keeps the annotation short."""
TOLERANCE = 1e-4
"""Relative: above the rounding to DIGITS, and far below any change that a run could resolve."""


@dataclass(frozen=True)
class JobRecord:
    """A file that nnrw did not write has at most a part of a set-up."""

    setup: RunSetup = field(default_factory=RunSetup)
    coupling: Mapping[str, list[float]] = field(default_factory=dict)
    """The nominal's parameters and curve, by their names in `couplings.yaml`."""
    seed: str | None = None
    """Names the random numbers: jobs that share any have the same, whatever their sizes."""

    @classmethod
    def of(cls, couplings: Couplings, seed: str | None = None) -> "JobRecord":
        """Return the record of a job of this run."""
        numbers = {
            ALPHAS.key: [couplings.alphas_mz],
            SCALE.key: [couplings.scale],
            "coupling": couplings.coupling.tolist(),
        }
        if couplings.varies_matrix_element:
            numbers[ME_SCALE.key] = [couplings.plain[ME_SCALE.name].nominal]
        if couplings.variations:
            numbers["reweight_cutoff"] = [couplings.shower.reweight_cutoff]
        rounded = {key: [float(f"{x:.{DIGITS}g}") for x in row] for key, row in numbers.items()}
        return cls(couplings.setup, rounded, seed)


class RecordLedger:
    """Holds a folder's jobs to its couplings and set-up, and to random numbers of their own."""

    def __init__(self, name: str, couplings: Couplings) -> None:
        self._name, self._generator = name, couplings.generator
        self._coupling = JobRecord.of(couplings).coupling
        self.setups = SetupLedger()
        self.setups.admit(name, couplings.setup)
        self.seeds: dict[str, str] = {}
        """The job that has each seed."""

    def admit(self, name: str, record: JobRecord) -> None:
        """Refuse a job whose record says that it does not belong here."""
        self.setups.admit(name, record.setup)
        for key, values in record.coupling.items():
            expected = self._coupling.get(key, values)
            # Where the generator did not write the couplings, their curve is from a formula.
            from_formula = key == "coupling" and record.setup.generator != self._generator
            if values == expected or from_formula:
                continue
            if len(values) != len(expected) or not np.allclose(values, expected, TOLERANCE, 0):
                cause = "its curve differs, as with another loop order or CMW setting"
                if len(values) == 1:
                    cause = f"{key} is {values[0]:g}, not {expected[0]:g}"
                raise NnrwError(
                    f"{name}: was run with another coupling than {self._name} ({cause}); "
                    "keep each coupling in a folder of its own"
                )
        if record.seed:
            add_seeds(self.seeds, {record.seed: name})


def add_seeds(seen: dict[str, str], added: Mapping[str, str]) -> None:
    """Add more jobs' names by their seeds, unless one has a seed that was seen."""
    for seed, name in added.items():
        if seed in seen:
            raise NnrwError(
                f"{name}: was made with the same seed as {seen[seed]}, so the events that they "
                "share would count twice; remove the shorter one, or if one was merged from the "
                "other and more, keep either it or all its parts"
            )
        seen[seed] = name
