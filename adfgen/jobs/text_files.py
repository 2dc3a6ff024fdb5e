"""CSV and JSON files as tables of text, on every engine.

Spark's own readers lose rows after a stray quote or a line's first object, keep a carriage return in a value, and
before Spark 4 round numbers, all without an error.
"""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from adfgen.jobs.csv_text import Record, StrayQuoteError, line_at, split_records
from adfgen.jobs.engine import FileFaultError, Reading
from adfgen.jobs.json_text import split_objects

# The mark of UTF-32 starts with that of UTF-16.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "UTF-32",
    codecs.BOM_UTF32_BE: "UTF-32BE",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16BE",
    codecs.BOM_UTF8: "UTF-8",
}


def contrary_mark(content: bytes, encoding: str) -> str | None:
    """What is wrong, if the file has a byte order mark that `encoding` would read as text."""
    mark = next(filter(content.startswith, _BYTE_ORDER_MARKS), b"")
    if mark.decode(encoding, "replace") in ("", "\ufeff"):
        return None
    return f"starts with the byte order mark of {_BYTE_ORDER_MARKS[mark]}, but is read as {encoding}"


def column_names(content: bytes, reading: Reading) -> list[str]:
    """Reads to the end, so that a fault anywhere in the file is raised here."""
    names: dict[str, None] = {}
    for own_names, _ in _named_records(content, reading):
        names.update(dict.fromkeys(own_names))
    return distinct_names(names)


def distinct_names(names: Iterable[str]) -> list[str]:
    """The first spelling of each. A column without a name cannot be asked for."""
    spellings: dict[str, str] = {}
    for name in filter(None, names):
        spellings.setdefault(name.lower(), name)
    return list(spellings.values())


def records_of(content: bytes, reading: Reading, names: Sequence[str]) -> Iterator[Record]:
    """With a value for each of `names`, which match in any letter case."""
    known, places = None, list[int | None]()
    for own_names, record in _named_records(content, reading):
        if own_names != known:
            place_of = {name.lower(): place for place, name in enumerate(own_names) if name}
            known, places = own_names, [place_of.get(name.lower()) for name in names]
        if record is not None:
            yield [None if place is None else record[place] for place in places]


def _named_records(content: bytes, reading: Reading) -> Iterator[tuple[list[str], Record | None]]:
    """A header comes without a record. Bytes that do not fit the encoding become U+FFFD."""
    if fault := contrary_mark(content, reading["encoding"]):
        raise FileFaultError(f"The file {fault}.")
    text = content.decode(reading["encoding"], "replace").removeprefix("\ufeff")
    try:
        yield from _csv_records(text, reading) if reading["format"] == "csv" else _json_records(text)
    except StrayQuoteError as error:
        raise FileFaultError(f"The file's {error}") from None


def _json_records(text: str) -> Iterator[tuple[list[str], Record]]:
    try:
        for number, pairs in enumerate(split_objects(text), 1):
            names = [name.strip() for name, _ in pairs]
            if repeated := _repeated(names):
                raise ValueError(f"row {number} has the key {names[repeated - 1]!r} twice")
            yield names, [value for _, value in pairs]
    except ValueError as error:
        raise FileFaultError(f"The file is not JSON with an object for each row: {error}.") from None


def _csv_records(text: str, reading: Reading) -> Iterator[tuple[list[str], Record | None]]:
    lines = split_records(text, 0, reading["delimiter"], reading["quote"], reading["escape"])
    start, first = next((line for line in lines if line[1]), (0, Record()))
    if any("\0" in value for value in first if value):
        raise FileFaultError(f"The file is not {reading['encoding']} text. Check the encoding and the format.")
    if reading["header"]:
        names = [(name or "").strip() for name in first]
        if repeated := _repeated(names):
            raise FileFaultError(f"The file's header gives column {repeated} the name of an earlier one.")
        yield names, None
    else:
        names, lines = [f"_c{number}" for number in range(len(first))], chain([(start, first)], lines)
    # Copy quotes all text, so that "" is text and a null alone is an empty line. Of others that is not known.
    is_copys, gap = reading.get("is_copys", False), None
    for position, record in lines:
        if not record:
            gap = gap or position
            if is_copys and len(names) == 1:
                yield names, [None]
        elif len(record) != len(names):
            raise FileFaultError(
                f"The file's line {line_at(text, position)} has {len(record)} value{'s' * (len(record) > 1)}, "
                f"but line {line_at(text, start)} has {len(names)}."
            )
        elif gap and len(names) == 1 and not is_copys:
            raise FileFaultError(f"The file's line {line_at(text, gap)} is empty, which may be a null or no row.")
        else:
            yield names, record if is_copys else [value or None for value in record]


def _repeated(names: Sequence[str]) -> int:
    """The number of the first that an earlier one matches, or 0."""
    seen = set()
    for number, name in enumerate(map(str.lower, names), 1):
        if name and name in seen:
            return number
        seen.add(name)
    return 0
