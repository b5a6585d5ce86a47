"""The designed set of variations, which is the one on the bundled cards.

Its entries are relative to a card's nominal coupling, so they suit any card.
`python -m benchmarks.sherpa_design` compares it with other sets.
"""

from nnrw.sherpa.cards import LISTED, read_card


def designed_set(matrix_element: bool = False) -> list[str]:
    """A `matrix_element` with a power of alphaS adds entries that move its scale apart."""
    return read_card("thrust-merged" if matrix_element else "thrust", 3).get_list(LISTED)
