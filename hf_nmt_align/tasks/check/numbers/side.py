"""One side of a pair, with its quantities."""

from babel import Locale

from ....core.findings import SIDES, Finding
from ..language import likeliest_language
from .agreement import has_same_value
from .quantities import Quantity, QuantityReader
from .vocabulary import locale_of


class Side:
    """
    Attributes:
        number: 0 for the source, and 1 for the target.
        locale: Its own, if that is known.
        spoken: The one whose words are read, which may be a guess.
        unpaired: Those of its `quantities` that have no counterpart yet.
    """

    def __init__(self, number: int, text: str, language: str | None) -> None:
        self.number, self.name, self.text = number, SIDES[number], text
        self.locale = locale_of(language)
        self.spoken = self.locale or locale_of(likeliest_language(text)) or Locale("en")
        self.quantities = QuantityReader(text, self.locale, self.spoken).quantities()
        self.unpaired = list(self.quantities)

    def typed(self, quantity: Quantity) -> str:
        return self.text[slice(*quantity.span)]

    def gives(self, quantity: Quantity) -> bool:
        """Whether it has the value of another side's quantity anywhere, in digits."""
        return any(has_same_value(quantity, own) for own in self.quantities if not own.numeral.is_spelt)

    def finding(self, quantity: Quantity, severity: str, detail: str) -> Finding:
        return Finding("number", self.name, *quantity.span, self.typed(quantity), 1.0, severity, detail)
