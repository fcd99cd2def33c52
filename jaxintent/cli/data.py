"""`jaxintent check` and `convert`. Neither starts JAX."""

import json
import sys
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from jaxintent.cli.options import data_options, json_option, out_of_scope_option
from jaxintent.cli.terminal import printable, table
from jaxintent.errors import InputError
from jaxintent.text.values import describe_kinds

if TYPE_CHECKING:
    from jaxintent.io.formats.reading import Options

_SHOWN_OF_A_KIND = 20


@click.command()
@click.argument("data", nargs=-1, required=True)
@json_option
@click.option("--strict", is_flag=True, help="Warnings fail the check too.")
@out_of_scope_option
@data_options
def check(
    data: tuple[str, ...], as_json: bool, strict: bool, out_of_scope: str | None, reading: Options
) -> None:
    """Count the labels of DATA and list its faults. Errors give exit status 1."""
    from jaxintent.io import datasets
    from jaxintent.text.definitions import kinds_by_entity
    from jaxintent.text.findings import ERRORS, Finding, counts, find_faults
    from jaxintent.text.predictions import outside_labels

    sources = datasets.open_sources(data, replace(reading, lenient=True))
    splits = datasets.gather_splits(sources)
    readings = [each for source in sources for each in source.readings]
    outside = outside_labels(out_of_scope, {n for each in readings for n in each.retrieval_intents})
    faults = (fault for each in readings for fault in each.faults)
    findings = [
        *(Finding("bad_example", fault.place, fault.cause) for fault in faults),
        *find_faults(splits, outside, {place for each in readings for place in each.story_places}),
        *(Finding("left_out", p, f"left out {what}") for p, what in datasets.left_out(sources)),
    ]
    if out_of_scope and not any(outside.intersection(rows.intents) for rows in splits.values()):
        findings.append(Finding("unused_label", data[0], f"no row has the label {out_of_scope!r}"))
    findings.sort(key=lambda finding: (finding.kind not in ERRORS, finding.kind))
    intents, entities = counts(example for rows in splits.values() for example in rows)
    kinds = kinds_by_entity(b for rows in splits.values() for b in rows.definitions.builtins)
    sizes = {name: len(rows) for name, rows in splits.items()}
    rows: list[Any] = [finding.to_dict() for finding in findings]
    errors = sum(row["level"] == "error" for row in rows)
    if as_json:
        totals = {"examples": sum(sizes.values()), "splits": sizes}
        labels = {"intents": intents, "entities": entities, "builtins": kinds}
        click.echo(json.dumps(totals | labels | {"findings": rows}))
    else:
        for title, counted in (("split", sizes), ("intent", intents), ("entity", entities)):
            if counted:
                cells = [(name, f"{count:,}") for name, count in counted.items()]
                click.echo(table([title, "count"], cells) + "\n")
        if kinds:
            click.echo(
                printable(f"Built-in kinds, which need Duckling: {describe_kinds(kinds)}") + "\n"
            )
        for kind, same in groupby(zip(findings, rows, strict=True), lambda pair: pair[0].kind):
            lines = [f"{f.place}: {row['level']}: {kind}: {f.message}" for f, row in same]
            if more := len(lines[_SHOWN_OF_A_KIND:]):
                lines[_SHOWN_OF_A_KIND:] = [f"and {more:,} more of this kind; --json lists all"]
            click.echo("\n".join(map(printable, lines)))
        click.echo(f"{errors:,} errors, {len(rows) - errors:,} warnings")
    sys.exit(1 if errors or (strict and rows) else 0)


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--split", metavar="NAME", help="Write only this split.  [default: all]")
@data_options
def convert(data: tuple[str, ...], out: Path, split: str | None, reading: Options) -> None:
    """Write DATA as JSON Lines, with its synonyms, lookups, patterns and built-in kinds."""
    from jaxintent.io import datasets
    from jaxintent.io.formats.jsonl import write_jsonl

    if out.suffix.lower() not in (".jsonl", ".ndjson"):
        raise InputError("--out must name a .jsonl file", out)
    sources = datasets.open_sources(data, reading)
    if out.resolve() in {Path(str(p.file)).resolve() for source in sources for p in source.parts}:
        raise InputError("--out is one of the files to read; name another", out)
    splits = {"": datasets.gather(sources, split)} if split else datasets.gather_splits(sources)
    datasets.warn_of_left_out(sources)
    write_jsonl(splits, out)
    click.echo(f"Wrote {sum(map(len, splits.values())):,} examples to {out}")
