"""Checking parsed YAML or JSON with msgspec, whose complaints are put in a user's words."""

import re
import sys
from typing import Annotated, Any, TypeVar

import msgspec

from nnrw.base.errors import NnrwError

T = TypeVar("T")

_LARGEST = sys.float_info.max
Finite = Annotated[float, msgspec.Meta(ge=-_LARGEST, le=_LARGEST)]
NonNegative = Annotated[float, msgspec.Meta(ge=0, le=_LARGEST)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=_LARGEST)]
Scalar = str | bool | int | float

_WANTED = {
    r"`float` > 0": "must be a positive number",
    r"`(float|int)` >= 0": "must be 0 or a positive number",
    r"`float": "must be a finite number",
    r"`int`": "must be a whole number",
    r"`bool`": "must be true or false",
    r"`array": "must be a list",
    r"`object": "must hold `key: value` lines",
    r"`(str|bool)": "must be one value",
}


class Section(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A mapping whose every key is known."""


def checked(content: Any, schema: type[T], place: str = "") -> T:
    """Return the content as this type. An error names the field, which lies under `place`."""
    try:
        return msgspec.convert(content, schema)
    except msgspec.ValidationError as error:
        complaint, _, path = str(error).removesuffix("`").rpartition(" - at `$")
        raise NnrwError(
            _worded(complaint or str(error), path * bool(complaint), content, place)
        ) from None


def _worded(complaint: str, path: str, value: Any, place: str) -> str:
    steps = [place] * bool(place)
    for key, index in re.findall(r"\.(\w+)|\[(\d+|\.\.\.)]", path):
        if index == "...":  # msgspec does not say which key
            steps, value = [*steps, "an entry"], ...
        else:
            steps.append(key or f"value {int(index) + 1}")
            value = value if value is ... else value[key or int(index)]
    if found := re.fullmatch(r"Object (missing required|contains unknown) field `(.*)`", complaint):
        cause = "is missing" if found[1].startswith("missing") else "is not a known key"
        return ": ".join([*steps, f"{found[2]} {cause}"])
    wanted = (text for start, text in _WANTED.items() if re.match(f"Expected {start}", complaint))
    # Aliases let a tiny file hold a huge nested list.
    shown = f"a {type(value).__name__}" if isinstance(value, list | dict) else repr(value)
    if cause := next(wanted, ""):
        return f"{': '.join(steps)} {cause}{f', not {shown}' * (value is not ...)}".lstrip()
    return f"{': '.join(steps)} can't be {shown}".lstrip()
