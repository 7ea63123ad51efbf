"""The plural forms of a language, by CLDR."""

from functools import lru_cache

from babel import Locale, localedata

from .languages import iso_code

CATEGORIES = ("zero", "one", "two", "few", "many")


@lru_cache(maxsize=1024)
def serves_one_number(category: str, language: str | None) -> bool:
    """
    Whether a plural form may spell out its count, as "a file" does.

    The Russian `one` may not, since it also serves 21. The French `many`, which is for millions, may.
    """
    code = iso_code(language or "")
    if category.startswith("=") or category not in CATEGORIES:
        return category.startswith("=")
    if not (code and localedata.exists(code)):
        return category in CATEGORIES[:3]
    return sum(Locale(code).plural_form(number) == category for number in range(1, 200)) <= 1
