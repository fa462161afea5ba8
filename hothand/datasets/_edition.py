"""Choose between the real data and the simulated stand-in."""

import importlib
import os
from types import ModuleType

from .._core.checks import require_choice


def edition() -> str:
    """Say which data the loaders return: "real", unless ``HOTHAND_EDITION=simulated``.

    The simulated edition has the same tables, with invented players and teams, and needs no
    download. Loaders never turn to it of their own accord.

    Examples
    --------
    >>> edition() in ("real", "simulated")
    True
    """
    name = os.environ.get("HOTHAND_EDITION") or "real"
    require_choice("HOTHAND_EDITION", name, ["real", "simulated"])
    return name


def featured(role: str) -> str:
    """Name the player or team that a chapter follows, in the current edition.

    Parameters
    ----------
    role : {"free_throws", "shots", "tigers", "namesakes"}
        The study, or "namesakes" for a ``short_name`` that several free-throw shooters share.

    Examples
    --------
    >>> featured("tigers") in ("Detroit Tigers", "Bramovar Herons")
    True
    """
    names = tables().FEATURED
    require_choice("role", role, names)
    return names[role]


def tables() -> ModuleType:
    """Return the module that supplies the current edition's tables."""
    return importlib.import_module(f"._{edition()}", __package__)
