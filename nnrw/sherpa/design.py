"""The designed set of variations, as entries of a card's NNRW_VARIATIONS.

Each is relative to the card's nominal coupling. The hook makes the curves; docs/sherpa.md has the
keys.
"""

# Chosen by `python -m benchmarks.sherpa_design`.
DESIGN = (
    "shift:-0.012",
    "shift:0.012",
)
