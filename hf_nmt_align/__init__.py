"""Word alignment with Hugging Face models. Importing this package registers its `transformers.pipeline` tasks."""

from importlib import import_module

import lazy_loader
import wrapt

__version__ = "0.1.0"

AER_METRIC = f"{__path__[0]}/core/aer_metric.py"

# `__init__.pyi` lists the public names. Each is imported on first use, because torch takes seconds to load.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.append("AER_METRIC")


@wrapt.when_imported("transformers.pipelines")
def _register_tasks(_: object) -> None:
    # Importing our sub-package registers the tasks. If that import is already under way, this returns at once.
    import_module(".pipelines", __name__)
