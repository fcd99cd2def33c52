"""The `jaxintent` command."""

import atexit
import gc
import os
import re
import sys
import warnings
from typing import Any

import click

from jaxintent.cli import compiled
from jaxintent.cli.data import check, convert
from jaxintent.cli.demo import demo
from jaxintent.cli.download import download
from jaxintent.cli.encoders import embed, nli
from jaxintent.cli.evaluate import compare, crossval, evaluate
from jaxintent.cli.predict import predict
from jaxintent.cli.serve import serve
from jaxintent.cli.terminal import printable
from jaxintent.cli.train import train
from jaxintent.cli.vectors import enrich, glove, inspect
from jaxintent.errors import DataWarning, InputError

BAD_INPUT, INTERRUPTED = 2, 130


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                _set_up_process()
                return super().invoke(context)
        except BrokenPipeError:
            raise  # click ends quietly
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            os._exit(INTERRUPTED)  # XLA may still be compiling, and would crash a slower exit.
        except (InputError, OSError, MemoryError) as error:
            cause = "out of memory" if isinstance(error, MemoryError) else _with_flags(error)
            click.echo(f"error: {printable(cause)}", err=True)
            sys.exit(BAD_INPUT)


def _with_flags(error: Exception) -> str:
    """The library names a setting as `name` or `name=value`. This gives its flag instead."""
    flags = {p.name: p.opts[0] for command in main.commands.values() for p in command.params}
    pattern = rf"`({'|'.join(map(str, flags))})(?:=([^`]+))?`"
    return re.sub(pattern, lambda found: f"{flags[found[1]]} {found[2] or ''}".strip(), str(error))


def _set_up_process() -> None:
    # OpenBLAS's idle threads would otherwise spin, and slow JAX's.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    compiled.use_compilation_cache()
    # Walking the libraries' objects, as they load and again at exit, would take a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _show_warning(message: object, *_: Any, **__: Any) -> None:
    if not compiled.handles(message):
        text = _with_flags(message) if isinstance(message, DataWarning) else message
        click.echo(f"warning: {printable(text)}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="jaxintent")
def main() -> None:
    """Intent detection and slot filling in JAX."""


for command in (train, predict, evaluate, crossval, compare, serve, check, convert, demo):
    main.add_command(command)
for command in (enrich, inspect, glove, embed, nli, download):
    main.add_command(command)
