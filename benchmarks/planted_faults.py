"""Spoil a translation. Each function yields every way in which its fault can be planted in a target."""

import re
from collections.abc import Iterator

# These lists are model-written. Each entry is the start of a word, and what replaces it.
_OPPOSITES = {
    "de": """
        öffnen/schließen speichern/löschen hochladen/herunterladen import/export nächste/vorherige letzte/erste
        anzeige/ausblendung anzeigen/verbergen neue/alte aktuelle/frühere alle/keine vor/nach mit/ohne hinzu/weg
        erfolgreich/erfolglos gültig/ungültig verfügbar/unverfügbar offene/geschlossene vollständig/unvollständig
        akzeptieren/ablehnen start/stopp abbrechen/fortsetzen einschalten/ausschalten hoch/niedrig früh/spät
        reduzieren/erhöhen ziel/quell übersetzte/unübersetzte automatisch/manuell erzeugen/entfernen anlegen/löschen
    """,
    "es": """
        habilitar/deshabilitar habilitad/deshabilitad activar/desactivar agregar/eliminar añadir/quitar mostrar/ocultar
        siguiente/anterior atrás/adelante válid/inválid correct/incorrect enviar/recibir enviad/recibid
        cancelar/confirmar iniciar/cerrar seguro/inseguro primario/secundario principal/secundario más/menos
        con/sin nuevo/viejo
        aumentar/reducir permitir/prohibir permiso/prohibición denegado/concedido antes/después abajo/arriba
    """,
    "ru": """
        менее/более больше/меньше неверн/верн неправильн/правильн обязательн/необязательн совпадать/отличаться
        некорректн/корректн недопустим/допустим
    """,
    "en": "first/last added/removed important/unimportant with/without contains/lacks",
}
_NEGATIONS = {"de": "nicht|kein\\w*", "es": "no|nunca", "ru": "не", "en": "not|no"}
# Where a negation can go, and which.
_TO_NEGATE = {
    "de": (r"\b(?:ist|sind|wird|werden|kann|können|muss|wurde)(?: Sie)? ()", "nicht"),
    "es": (r"(?<=[a-záéíóú,] )()(?:es|está|están|puede|podemos|ha|hemos|será|tiene|debe)\b", "no"),
    "ru": (r"(?<= )()(?:должно|может|является)\b", "не"),
    "en": (r"\bis ()", "not"),
}
#: For each language: a source term, its translation, and a synonym that the glossary does not allow.
TERMS = {
    "de": """
        file/Datei/Dokument project/Projekt/Vorhaben translation/Übersetzung/Übertragung language/Sprache/Mundart
        settings/Einstellungen/Optionen error/Fehler/Störung configuration/Konfiguration/Einrichtung
        procedure/Verfahren/Vorgang version/Version/Fassung warning/Warnung/Hinweis
    """,
    "es": """
        token/código/ficha device/dispositivo/aparato phone/teléfono/móvil account/cuenta/perfil method/método/modo
        authentication/autenticación/verificación security/seguridad/protección message/mensaje/aviso
    """,
    "ru": "field/поле/графа value/значение/величина address/адрес/ссылка choice/вариант/выбор",
}
CODE = re.compile(
    r"""<(bpt|ept|ph|it|ut)\b[^<>]*[^/<>]>.*?</\1>|</?(?:x|g|pc|ph|hi)\b(?:"[^"]*"|[^<>])*>|%\(\w+\)[sdi]|%[sd]""",
    re.DOTALL,
)
VARIABLE = re.compile(r"""<(?:x id|ph id="\d" equiv)="INTERPOLATION\w*"(?:"[^"]*"|[^<>"])*/>|%\(\w+\)[sdi]|%[sd]""")


def _in_prose(pattern: str, target: str) -> Iterator[re.Match[str]]:
    return re.finditer(pattern, CODE.sub(lambda code: "\0" * len(code[0]), target))


def _replaced(target: str, span: tuple[int, int], new: str) -> str:
    is_capital = target[span[0] : span[1]][:1].isupper()
    return target[: span[0]] + (new[:1].upper() + new[1:] if is_capital else new) + target[span[1] :]


def _exchanged(target: str, first: re.Match[str], second: re.Match[str]) -> str:
    between = target[first.end() : second.start()]
    return target[: first.start()] + second[0] + between + first[0] + target[second.end() :]


def number_changed(target: str, language: str) -> Iterator[str]:
    for digits in _in_prose(r"(?<![=\d])\d+", target):  # `=1` is ICU's syntax
        yield _replaced(target, digits.span(), str(int(digits[0]) + 3))
        yield _replaced(target, digits.span(), f"{digits[0]}1")


def number_lost(target: str, language: str) -> Iterator[str]:
    return (_replaced(target, digits.span(), "") for digits in _in_prose(r"(?<!\S)\d+ ", target))


def numbers_swapped(target: str, language: str) -> Iterator[str]:
    found = list(_in_prose(r"\d+(?:[.,:/-]\d+)*", target))
    if len(found) == 2 and found[0][0] != found[1][0]:
        yield _exchanged(target, *found)


def placeholder_broken(target: str, language: str) -> Iterator[str]:
    """It is lost, renamed, or of another type."""
    for code in CODE.finditer(target):
        if not code[0].startswith(("<g", "</", "<pc", "<hi")):  # which would leave no XML
            yield _replaced(target, code.span(), "")
        if code[0].startswith("%"):
            yield _replaced(target, code.span(), re.sub(r"\(\w+\)", "(nombre)", code[0]) if "(" in code[0] else "%d")


def placeholders_swapped(target: str, language: str) -> Iterator[str]:
    found = list(VARIABLE.finditer(target))
    if len(found) == 2 and found[0][0] != found[1][0]:
        yield _exchanged(target, *found)


def term_replaced(target: str, language: str) -> Iterator[str]:
    for _, right, wrong in (entry.split("/") for entry in TERMS.get(language, "").split()):
        yield from (_replaced(target, word.span(), wrong) for word in _in_prose(rf"(?i)\b{right}\b", target))


def negation_lost(target: str, language: str) -> Iterator[str]:
    for word in _in_prose(rf"(?i)\b(?:{_NEGATIONS.get(language, '(?!)')}) (?=\w)", target):
        yield _replaced(target, (word.start(), word.end() + 1), target[word.end()].lower())


def negation_added(target: str, language: str) -> Iterator[str]:
    if language in _TO_NEGATE and not any(negation_lost(target, language)):
        place, negation = _TO_NEGATE[language]
        yield from (_replaced(target, found.span(1), f"{negation} ") for found in _in_prose(place, target))


def opposite(target: str, language: str) -> Iterator[str]:
    for pair in (entry.split("/") for entry in _OPPOSITES.get(language, "").split()):
        for old, new in (pair, pair[::-1]):
            ending = r"(?=\w{0,2}\b)" if len(old) > 4 else r"\b"
            yield from (_replaced(target, word.span(), new) for word in _in_prose(rf"(?i)\b{old}{ending}", target))
