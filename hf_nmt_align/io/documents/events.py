"""Read HTML or XML with lxml as a stream of tags and text. No tree is built, so memory does not follow the input."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from lxml import etree

from ...core.errors import AlignmentError

MAX_DEPTH = 200

_CHUNK = 1 << 14


class Event(NamedTuple):
    kind: Literal["start", "end", "text"]
    value: str  # a tag's name, or the text
    attributes: Mapping[str, str] = {}


class _Collector:
    """The target of a parser. It joins a text that arrives in parts."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self._text: list[str] = []
        self._depth = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise AlignmentError(f"its elements are nested more than {MAX_DEPTH} deep, which is the limit")
        self._end_text()
        self.events.append(Event("start", tag, attributes))

    def end(self, tag: str) -> None:
        self._depth -= 1
        self._end_text()
        self.events.append(Event("end", tag))

    def data(self, text: str) -> None:
        self._text.append(text)

    def _end_text(self) -> None:
        if self._text:
            self.events.append(Event("text", "".join(self._text)))
            self._text = []

    close = _end_text


class _XmlCollector(_Collector):
    def doctype(self, *_: str | None) -> None:
        raise AlignmentError("its XML has a DOCTYPE, and entities are never loaded or expanded")


def html_events(html: str) -> Iterator[Event]:
    collector = _Collector()
    # `huge_tree` lifts libxml2's own limits, at which it would drop the rest of a page in silence.
    parser = etree.HTMLParser(target=collector, encoding="utf-8", no_network=True, huge_tree=True)
    return _events(html.encode(), parser, collector)


def xml_events(xml: bytes) -> Iterator[Event]:
    collector = _XmlCollector()
    return _events(xml, etree.XMLParser(target=collector, no_network=True), collector)


def _events(content: bytes, parser: etree.XMLParser, collector: _Collector) -> Iterator[Event]:
    try:
        for start in range(0, len(content), _CHUNK):
            parser.feed(content[start : start + _CHUNK])
            yield from collector.events
            collector.events.clear()
        if content:
            parser.close()
    except etree.XMLSyntaxError as error:
        raise AlignmentError(f"its markup is damaged: {error.msg:.200}") from None
    yield from collector.events


def content_of(events: Iterator[Event]) -> Iterator[Event]:
    """Yield the events inside the element that has just started, and take its end too."""
    depth = 1
    for event in events:
        depth += {"start": 1, "end": -1, "text": 0}[event.kind]
        if not depth:
            return
        yield event


def skip_element(events: Iterator[Event]) -> None:
    for _ in content_of(events):
        pass
