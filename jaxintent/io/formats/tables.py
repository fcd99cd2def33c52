"""CSV, TSV and xlsx, as people save them. Every cell is a string."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from io import StringIO
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

from jaxintent.errors import InputError
from jaxintent.io.formats.markup import parse_markup
from jaxintent.io.formats.reading import File, Format, Options, Reading, open_zip, signature
from jaxintent.io.splits import SPLIT_FIELDS, Mark, combine, mark_of, row_split, split_in

# If a header has several of these names, the one that is listed first wins.
TEXT_NAMES = (
    *("text", "utterance", "sentence", "query", "example", "question", "phrase", "message"),
    *("training phrase", "user utterance", "user query", "user input"),
)
INTENT_NAMES = "intent", "intent name", "label", "category", "class"
_HEADER_WITHIN = 100

Row = tuple[int, list[str]]


class _Header(NamedTuple):
    line: int
    cells: list[str]  # Empty if the table has no header and its columns are given by number.
    text: int
    intent: int


def _read_csv(file: File, reading: Reading) -> None:
    text = reading.text(file)
    separators = "\t,;|" if file.name.lower().endswith((".tsv", ".txt")) else ",;\t|"
    beginning = text[: 1 << 18].split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]
    headers = {}
    for separator in separators:
        lines = (_cells(line, separator) for line in beginning)
        if header := _header(enumerate(lines, 1), reading.options, file):
            headers[separator] = header
    if not headers:
        raise _no_header(reading.options, file)
    separator = min(headers, key=lambda each: (not headers[each].cells, headers[each].line))
    header = headers[separator]
    first = header.line + bool(header.cells)
    body = "".join(text.split("\n", first - 1)[first - 1 :])
    try:
        rows = list(_rows(body, separator, first, csv.QUOTE_MINIMAL, file))
        _check_quotes(rows, body.split("\n"), first, separator, header, file)
    except InputError:
        if separator != "\t":
            raise
        # Many programs write TSV without quoting, so a quote may be an ordinary character.
        rows = list(_rows(body, separator, first, csv.QUOTE_NONE, file))
    _add_rows(rows, header, str(file), Mark(), reading)


def _read_xlsx(file: File, reading: Reading) -> None:
    """Reads every visible sheet that has a header. A sheet's name may mark its split."""
    sheets, found = _sheets(file), False
    for title, rows in sheets.items():
        name = f"{file}[{title}]" if len(sheets) > 1 else str(file)
        if header := _header(islice(rows or (), _HEADER_WITHIN), reading.options, name):
            found = True
            body = (row for row in rows or () if row[0] >= header.line + bool(header.cells))
            _add_rows(body, header, name, mark_of(title, sheets), reading)
        elif rows != []:
            reading.leave_out("a sheet that is hidden or has no text and intent columns", name)
    if not found:
        raise _no_header(reading.options, file)


def _sheets(file: File) -> dict[str, list[Row] | None]:
    """Returns each sheet's rows that are not empty, or None for a hidden sheet."""
    import openpyxl

    archive = open_zip(file)
    sheets: dict[str, list[Row] | None] = {}
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(archive.fp, read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()
                rows = ((n, list(map(_shown, row))) for n, row in enumerate(sheet.rows, 1) if row)
                visible = sheet.sheet_state == "visible"
                sheets[sheet.title] = [row for row in rows if any(row[1])] if visible else None
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise InputError(f"not a whole xlsx workbook ({type(error).__name__})", file) from None
    return sheets


def _shown(cell: Any) -> str:
    """Formats a cell as a spreadsheet shows it, so that the label 01 does not become 1."""
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float):
        if form := re.fullmatch(r"(0+)(?:\.(0+))?(%?)", cell.number_format):
            whole, decimals, percent = (len(part or "") for part in form.groups())
            width = whole + decimals + bool(decimals)
            return f"{value * 100**percent:0{width}.{decimals}f}" + "%" * percent
        return f"{value:.15g}"
    return str(value)


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])


def _rows(body: str, separator: str, first: int, quoting: Any, file: File) -> Iterator[Row]:
    style = {"delimiter": separator, "quoting": quoting, "skipinitialspace": True, "strict": True}
    rows, line = csv.reader(StringIO(body), **style), first
    try:
        for cells in rows:
            yield line, cells
            line = first + rows.line_num
    except csv.Error as error:
        cause = f"a quote is not closed or stands inside a cell, or the cell is too long ({error})"
        raise InputError(cause, f"{file}:{line}") from None


def _check_quotes(
    rows: list[Row], lines: list[str], first: int, separator: str, header: _Header, file: File
) -> None:
    """Refuses a quoted cell that swallows lines which are whole rows: its quotes are stray."""
    labels = {cells[header.intent] for _, cells in rows if len(cells) > header.intent}
    for (start, cells), (end, _) in pairwise([*rows, (first + len(lines), [])]):
        for line in lines[start - first : end - first - 1] if "\n" in "".join(cells) else ():
            parts = line.split(separator)
            if len(parts) != len(cells) or len(parts) <= header.intent:
                continue
            # In running text a comma has a space after it, or stands in a number.
            prose = separator != "\t" and re.search(rf"[{separator}](\s|$|(?<=\d.)\d)", line)
            is_last = line.count('"') % 2 and line is not lines[start - first]
            if not is_last and (not prose or parts[header.intent].strip() in labels):
                cause = "a quote here joins several rows into one cell; remove it, or write it as"
                raise InputError(f'{cause} "" inside a quoted cell', f"{file}:{start}")


def _column_key(name: str) -> str:
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
    return re.sub(r"ies$", "y", words).removesuffix("s")


def _header(rows: Iterable[Row], options: Options, file: object) -> _Header | None:
    """Finds the first row that names both columns. A column given by number needs no name."""
    wanted = options.text_column, options.intent_column
    numbers = [int(n) - 1 if n and n.isdecimal() and int(n) else None for n in wanted]
    choices = [
        list(map(_column_key, [name] if name and number is None else usual))
        for name, number, usual in zip(wanted, numbers, (TEXT_NAMES, INTENT_NAMES), strict=True)
    ]
    for line, cells in rows:
        names = list(map(_column_key, cells))
        named = [next((names.index(n) for n in each if n in names), None) for each in choices]
        text, intent = (own if n is None else n for n, own in zip(numbers, named, strict=True))
        if text is None or intent is None or max(text, intent) >= len(cells) or text == intent:
            continue
        if not (cells[text].strip() or cells[intent].strip()):
            continue
        if None not in numbers and named[0] != text and named[1] != intent:
            return _Header(line, [], text, intent)
        for column, number in zip((text, intent), numbers, strict=True):
            if number is None and names.count(names[column]) > 1:
                cause = f"two columns are named {cells[column]!r}; give one by its number"
                raise InputError(cause, f"{file}:{line}")
        return _Header(line, [cell.strip() for cell in cells], text, intent)
    return None


def _no_header(options: Options, file: File) -> InputError:
    text = options.text_column or ", ".join(TEXT_NAMES[:4])
    intent = options.intent_column or "intent, label, category"
    remedy = "give their names or numbers with --text-column and --intent-column"
    return InputError(
        f"no header has a text column ({text}) and an intent ({intent}); {remedy}", file
    )


def _add_rows(
    rows: Iterable[Row], header: _Header, name: str, sheet: Mark, reading: Reading
) -> None:
    _, titles, text_column, intent_column = header
    rows, used = list(rows), {text_column, intent_column}
    if (split_column := _split_column(rows, header)) is not None:
        used.add(split_column)
    if others := [title for column, title in enumerate(titles) if title and column not in used]:
        reading.leave_out(f"the columns {', '.join(map(repr, others))}", f"{name}:{header.line}")
    width = max(chain(used, (column for column, title in enumerate(titles) if title))) + 1
    titled = titles and (titles[text_column], titles[intent_column])
    for line, cells in rows:
        place = f"{name}:{line}"
        if len(cells) < width:
            cells = cells + [""] * (width - len(cells))
        marked, intent = cells[text_column].strip(), cells[intent_column].strip()
        if not (marked or intent) or (marked, intent) == titled:
            continue
        try:
            if len(cells) > width and titles and "".join(cells[width:]).strip():
                cause = "this row has more cells than the header; a text with a separator in it"
                raise InputError(f"{cause} needs quotes", place)
            if not intent:
                raise InputError("this row has no intent", place)
            text, entities = parse_markup(marked, place)
            split = "" if split_column is None else row_split(cells[split_column], place)
        except InputError as error:
            reading.refuse(error)
            continue
        if text:
            reading.add(text, intent, entities, place, combine(sheet, Mark(split)))
        else:
            reading.leave_out("a row with no text", place)


def _split_column(rows: list[Row], header: _Header) -> int | None:
    """A `set` or `dataset` column holds the split only if one of its cells names a split."""
    names = list(map(_column_key, header.cells))
    for name in SPLIT_FIELDS:
        if name in names and (column := names.index(name)) not in (header.text, header.intent):
            values = {cells[column] for _, cells in rows if len(cells) > column}
            if name in SPLIT_FIELDS[:2] or any(map(split_in, values)):
                return column
    return None


CSV = Format("CSV, TSV", _read_csv, signature("csv tsv"))
XLSX = Format("xlsx", _read_xlsx, signature("xlsx xlsm"))
