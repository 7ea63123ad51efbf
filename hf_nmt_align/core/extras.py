"""The optional packages, grouped as in the extras of pyproject.toml."""

from importlib.util import find_spec

from .errors import AlignmentError

# Each extra's packages: the name to install, and the name to import.
EXTRAS = {
    "documents": {
        "lxml": "lxml",
        "mdit-py-plugins": "mdit_py_plugins",
        "webencodings": "webencodings",
        "webvtt-py": "webvtt",
    },
    "export": {"ctranslate2": "ctranslate2"},
    "glossary": {"stopwordsiso": "stopwordsiso", "wordfreq": "wordfreq"},
    "plots": {"matplotlib": "matplotlib"},
    "statistical": {"sil-thot": "thot"},
}


def missing_packages(extra: str) -> list[str]:
    """Return the extra's packages that are not installed. It imports none of them, so it takes no time."""
    return [package for package, module in EXTRAS[extra].items() if find_spec(module) is None]


def require_extra(*extras: str, needed_by: str = "This") -> None:
    """Raise unless these extras are installed. Call it before any long work, so that none is lost."""
    absent = [extra for extra in extras if missing_packages(extra)]
    if not absent:
        return
    names = " and ".join(f"`{extra}`" for extra in absent)
    noun = "extra" if len(absent) == 1 else "extras"
    # Naming the packages works however this project was installed. Its own name is not on PyPI.
    packages = sorted({package for extra in absent for package in missing_packages(extra)})
    raise AlignmentError(
        f"{needed_by} needs the {noun} {names} of hf-nmt-align. "
        f'Run `pip install {" ".join(packages)}` or, in a clone, `pip install ".[{",".join(absent)}]"`.'
    )
