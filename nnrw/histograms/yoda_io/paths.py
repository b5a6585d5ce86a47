"""How Rivet spells the paths of its objects."""

RAW, REF, TMP = "/RAW", "/REF", "/TMP"
"""Prefixes: an object from before `finalize`, reference data, and a temporary object."""
EVENT_COUNT = "/_EVTCOUNT"
CROSS_SECTION = "/_XSEC"
BEAMS = TMP + "/_BEAMPZ"


def analysis_of(path: str) -> str:
    """Return the first part of a path, which is the analysis with its options."""
    return path.lstrip("/").partition("/")[0]


def split_weight(path: str) -> tuple[str, str]:
    """Split `/ANALYSIS/name[weight]` into its path and its weight name, which may be empty."""
    if not path.endswith("]"):
        return path, ""
    plain, _, weight = path[:-1].partition("[")
    return plain, weight


def join_weight(path: str, weight: str) -> str:
    """Undo `split_weight`."""
    return f"{path}[{weight}]" if weight else path
