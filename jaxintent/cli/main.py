"""The `jaxintent` command."""

import sys
import warnings
from typing import Any

import click

from jaxintent.cli.data import check, convert
from jaxintent.cli.demo import demo
from jaxintent.cli.download import download
from jaxintent.cli.encoders import embed, nli
from jaxintent.cli.evaluate import compare, crossval, evaluate
from jaxintent.cli.predict import predict
from jaxintent.cli.serve import serve
from jaxintent.cli.train import train
from jaxintent.cli.vectors import enrich, glove, inspect
from jaxintent.errors import InputError

BAD_INPUT = 2


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda text, *_: click.echo(f"warning: {text}", err=True)
                return super().invoke(context)
        except BrokenPipeError:
            raise  # click ends quietly
        except (InputError, OSError) as error:
            click.echo(f"error: {error}", err=True)
            sys.exit(BAD_INPUT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="jaxintent")
def main() -> None:
    """Intent detection and slot filling in JAX."""


for command in (train, predict, evaluate, crossval, compare, serve, check, convert, demo):
    main.add_command(command)
for command in (enrich, inspect, glove, embed, nli, download):
    main.add_command(command)
