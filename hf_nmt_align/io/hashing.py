"""Spare `Dataset.map` from pickling a whole model to find its cache key."""

from collections.abc import Callable
from typing import Any

import wrapt

from .. import __version__


def hash_for_datasets(kind: type, identity: Callable[[Any], object]) -> None:
    """Make `datasets` hash an object of this `kind` by its `identity`. Ordinary pickling is not affected."""

    def save(pickler: Any, one: Any) -> None:
        pickler.save((kind.__name__, __version__, identity(one)))

    wrapt.register_post_import_hook(lambda module: module.pklregister(kind)(save), "datasets.utils._dill")
