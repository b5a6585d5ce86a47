"""An analysis's Rivet 3 name (ALEPH_2004_S5765862) and its Rivet 4 name are one analysis.

Rivet 4 replaced SPIRES keys by INSPIRE keys. Its own table of aliases takes seconds to load, so an
alias is read from the analysis's installed source, and only once a Rivet 3 name turns up. The
`SpiresID` in its `.info` file is not always that of the alias.
"""

import re
from functools import cache
from pathlib import Path

# All but two of the Rivet 3 names end in a SPIRES key.
_FORMER = re.compile(r"\b(?:\w+_\d{4}_S\d+|H1_1997_I424463|TOTEM_2012_002)\b")
_CURRENT = re.compile(r"\b\w+_\d{4}_I\d+\b")
_ALIAS = re.compile(rb"DECLARE_ALIASED_PLUGIN\(\s*\w+\s*,\s*(\w+)")


def current_name(text: str) -> str:
    """Give the analysis in a name or path its Rivet 4 name, and keep options and all else."""
    return _FORMER.sub(lambda found: _current(found[0]), text)


def former_name(text: str) -> str:
    """Give the analysis in a name or path its Rivet 3 name, if it had another."""
    return _CURRENT.sub(lambda found: _former(found[0]), text)


def may_hold_former_name(pattern: str) -> bool:
    """Whether a regular expression spells out a Rivet 3 name, or just its SPIRES key."""
    return bool(re.search(r"S\d{6}", pattern) or _FORMER.search(pattern))


@cache
def _current(former: str) -> str:
    experiment = former.partition("_")[0]
    names = (file.stem for folder in _folders() for file in folder.glob(f"{experiment}_*.cc"))
    return next((name for name in names if _former(name) == former), former)


@cache
def _former(current: str) -> str:
    for file in (folder / f"{current}.cc" for folder in _folders()):
        if file.is_file() and (alias := _ALIAS.search(file.read_bytes())):
            return alias[1].decode()
    return current


@cache
def _folders() -> list[Path]:
    try:
        import rivet
    except ImportError:
        return []
    return [Path(folder) for folder in rivet.getAnalysisDataPaths()]
