"""Libraries that not every computer gets with survcore."""

from importlib.util import find_spec

from survcore.errors import InputError


def require_scikit_survival(purpose: str, instead: str = "") -> None:
    """Raise an `InputError` where scikit-survival is missing: it is installed only where it needs no compiler."""
    if not has_scikit_survival():
        remedy = "Install it with `pip install scikit-survival`, which needs a C compiler on this system"
        raise InputError(f"{purpose} needs scikit-survival. {remedy}{f', or {instead}' if instead else ''}.")


def has_scikit_survival() -> bool:
    """Whether it is installed, found without the second that importing it takes."""
    return find_spec("sksurv") is not None
