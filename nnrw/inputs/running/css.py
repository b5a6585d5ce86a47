"""The coupling of Sherpa's Catani-Seymour shower."""

import math
from dataclasses import dataclass

import numpy as np
from nnrw_toy.beta import beta0

from nnrw.base.arrays import Array, Indices
from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import Shower
from nnrw.inputs.running.formula import Argument, larger, log, rounded_maximum
from nnrw.inputs.running.lambda_qcd import FROZEN, MAX_LOOPS, Running
from nnrw.inputs.running.tables import AlphaS


@dataclass(frozen=True)
class Cap:
    """How a Sherpa caps the coupling: at alphaS(cutoff), raised on one side of s = 1."""

    side: int
    """1 if it is raised for s > 1 (2.2, the 3.0.3 source), -1 for s < 1 (its wheel, 3.0.5)."""
    lifted_at: float | None = None
    """An alphaS(mZ) at which it is out of reach.

    On-the-fly variations of the scale alone all keep the cap of the first one on the card.
    """


MIN_COUPLING = 1e-4
"""Stands for none, where the compensating term makes it negative. The hook has the same number."""

# Sherpa counts -1 flavours where alphaS is frozen, and 7 when it computes the cap.
_BETA0 = beta0(np.array([[-1], [3], [4], [5], [6]]))
_CAP_BETA0 = beta0(7)
_NEVER = -100.0  # a ln mu² below any shower's, for an alphaS that does not freeze
_BETA0_STEPS = _BETA0 * (np.eye(5) - np.eye(5, k=-1))


def cmw_factor(nf: Indices) -> Array:
    """Return the factor on mu² of the Catani-Marchesini-Webber scheme, exp(-K / (2 pi beta0))."""
    two_loop_cusp = (67 - 3 * np.pi**2 - 10 / 3 * nf) / 6
    return np.exp(-two_loop_cusp / (2 * np.pi * beta0(nf)))


class Css:
    """alphaS(s k mu²), with the one-loop compensating term that runs it back to k mu².

    k is the CMW factor times `fs_as_fac`. The result is capped near its value at the cutoff.

    It has kinks, which move with the parameters. A sum over samples inherits one each time that a
    kink passes a sample, and the integral has none. So `smooth` rounds them over the samples'
    spacing.
    """

    def __init__(self, shower: Shower, mu2: Array, cap: Cap, sherpa2: bool, smooth: bool) -> None:
        if shower.scale_scheme not in (0, 1, 2):
            raise NnrwError(f"the scale scheme must be 0, 1 or 2, not {shower.scale_scheme}")
        self._shower, self._cap, self._sherpa2 = shower, cap, sherpa2
        self._running = Running(shower.loops, shower.mz, shower.quark_masses)
        self._spacing = math.log(mu2[1] / mu2[0]) if smooth else 0.0
        # The cutoff rides along as a last point, which the scale factor doesn't move.
        mu2 = np.append(mu2, shower.cutoff_mu2)
        nf = 3 + self._running.thresholds.searchsorted(np.log(mu2))
        factor = shower.fs_as_fac * cmw_factor(nf) ** shower.cmw
        if not sherpa2:
            factor[-1] = min(factor[-1], 1)
        self._log_t = np.log(factor * mu2)
        self._headroom = float(self._running.thresholds[-1] - self._log_t.max())
        if self._headroom < 0:
            self._headroom = -np.inf  # k mu² itself reaches the top mass
        edges = np.array([_NEVER, *self._running.thresholds, np.inf])[:, None]
        self._regions = [(edges[:n], _BETA0_STEPS[:n, :n].copy()) for n in (4, 5)]

    def __call__(self, alphas_mz: Argument, scale: Argument) -> Array:
        """Return the coupling with Sherpa's own running."""
        log_s = log(scale)
        top = (log_s if type(log_s) is float else log_s.real.max()) > self._headroom
        lambdas = self._running.solve(alphas_mz, top)
        start = self._start(log_s)
        held = self._at_least(start, lambdas.freeze)
        alphas = self._running.alphas(lambdas, held)
        lifted = alphas_mz.real == self._cap.lifted_at
        return self._applied(alphas, start, held, log_s, lambdas.freeze, top, lifted)

    def of(self, alphas: AlphaS, scale: float) -> Array:
        """Return the coupling with another alphaS in place of Sherpa's."""
        log_s = math.log(scale)
        start = self._start(log_s)
        freeze = self._freeze(alphas, float(start.min()), float(start.max()))
        held = self._at_least(start, freeze)
        return self._applied(alphas(np.exp(held)), start, held, log_s, freeze, True, False)

    def _at_least(self, values: Array, limit: Argument, share: Argument = 1.0) -> Array:
        if not self._spacing:
            return np.maximum(values, limit)
        return rounded_maximum(values, limit, share * self._spacing)

    def _start(self, log_s: Argument) -> Array:
        start = self._log_t + log_s
        start[..., -1] = self._log_t[-1]
        return start

    def _freeze(self, alphas: AlphaS, low: float, high: float) -> float:
        """Return where alphaS reaches 1; for a set, as Sherpa does, by the set's order."""
        shower = self._shower
        if loops := getattr(alphas, "loops", None):
            running = Running(min(loops, MAX_LOOPS), shower.mz, shower.quark_masses)
            return running.solve(float(alphas(np.array([shower.mz**2]))[0])).freeze
        for _ in range(4):
            scales = np.linspace(low, high, 200)
            frozen = np.flatnonzero(alphas(np.exp(scales))[:-1] >= FROZEN)
            if not len(frozen):
                return _NEVER
            low, high = scales[frozen[-1] : frozen[-1] + 2]
        return float(low)

    def _applied(
        self,
        alphas: Array,
        start: Array,
        held: Array,
        log_s: Argument,
        freeze: Argument,
        top: bool,
        lifted: Argument,
    ) -> Array:
        """`start` is ln(s k mu²), and `held` the same but no lower than where alphaS freezes."""
        cap = alphas.item(-1) if alphas.ndim == 1 else alphas[:, -1:]
        if type(log_s) is float and log_s == 0:
            return np.minimum(alphas[..., :-1], cap)
        cap = cap + cap * cap * _CAP_BETA0 * larger(self._cap.side * log_s, 0.0) + 1e3 * lifted
        # Near the cap and near 0 the coupling changes about as fast as ln mu², unless s is near 1.
        share = 1 - 1 / (1 + 1e-9 + 10 * larger(log_s, -log_s))
        if self._shower.scale_scheme:
            alphas = self._compensated(alphas, self._beta0_logs(start, held, freeze, top), log_s)
            if alphas.real.min() < MIN_COUPLING + self._spacing / 2:
                alphas = self._at_least(alphas, MIN_COUPLING, share)
        return -self._at_least(-alphas[..., :-1], -cap, share)

    def _beta0_logs(self, start: Array, held: Array, freeze: Argument, top: bool) -> Array:
        """Return beta0 ln(start / end) of the way back to k mu² in each flavour region."""
        edges, steps = self._regions[bool(top)]
        edges = edges if start.ndim == 1 else edges[..., None]
        end = self._at_least(self._log_t, freeze)
        frozen = (start - held) - (self._log_t - end)
        below = np.minimum(held, edges) - np.minimum(end, edges) + frozen
        return steps.dot(below.reshape(len(steps), -1)).reshape(below.shape)

    def _unless_negative(self, factor: Array) -> Array:
        """Return 1 in place of a negative factor: Sherpa then drops the term."""
        if not self._spacing:
            return np.where(factor.real < 0, 1, factor)
        step = np.minimum(np.maximum(0.5 - factor / (2 * self._spacing), 0.0), 1.0)
        return self._at_least(factor, 0.0) + step * step * (3 - 2 * step)

    def _compensated(self, alphas: Array, logs: Array, log_s: Argument) -> Array:
        if self._shower.scale_scheme == 2 or self._sherpa2:
            terms = alphas * logs
            factor = 1 + terms.sum(0) if self._shower.scale_scheme == 2 else (1 + terms).prod(0)
            return alphas * self._unless_negative(factor)
        if type(log_s) is not float:
            logs = np.where(log_s.real > 0, logs[::-1], logs)
        elif log_s > 0:
            logs = logs[::-1]
        for beta0_log in logs:
            alphas = alphas + alphas * alphas * beta0_log
        return alphas
