"""The torch device that training runs on."""

import torch

from nnrw.base.errors import NnrwError


def check_device(name: str) -> None:
    """Refuse a device that torch doesn't know, or that can't hold double precision here."""
    try:
        torch.zeros(1, dtype=torch.float64, device=name).cpu()
    except Exception as error:  # each backend fails in its own way
        cause = str(error).splitlines()[0]
        raise NnrwError(f"the device {name!r} can't be used: {cause}") from error
