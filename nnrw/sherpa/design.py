"""The designed set of variations, which is the one on the bundled `thrust` card.

Its entries are relative to a card's nominal coupling, so they suit any card.
`python -m benchmarks.sherpa_design` compares it with other sets.
"""

from nnrw.sherpa.cards import LISTED, read_card


def designed_set() -> list[str]:
    return read_card("thrust", 3).get_list(LISTED)
