"""The Python client of Mesoforge, which reconstructs and classifies material microstructures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mesoforge._errors import ApiError, JobError, MesoforgeError, UnreachableError

if TYPE_CHECKING:
    from mesoforge._client import Client
    from mesoforge._jobs import Job
    from mesoforge._local import embedded
    from mesoforge._resources import Classification, Classifier, Dataset, Generator, Image, Phase

__all__ = [
    "ApiError",
    "Classification",
    "Classifier",
    "Client",
    "Dataset",
    "Generator",
    "Image",
    "Job",
    "JobError",
    "MesoforgeError",
    "Phase",
    "UnreachableError",
    "embedded",
]
_MODULES = {"Client": "_client", "Job": "_jobs", "embedded": "_local"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'mesoforge' has no attribute {name!r}")
    return getattr(import_module(f"mesoforge.{_MODULES.get(name, '_resources')}"), name)
