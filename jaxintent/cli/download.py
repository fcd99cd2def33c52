"""`jaxintent download`."""

import click


@click.command()
@click.argument("name", required=False)
def download(name: str | None) -> None:
    """Fetch public data, lexicons or vectors, and print their path.

    Without NAME, list what there is. Files are kept in JAXINTENT_CACHE, by default the user's
    cache folder.
    """
    from jaxintent.io import downloads
    from jaxintent.io.catalogue import catalogue

    sources = catalogue()
    if name is None or name.lower() not in sources:
        width = max(map(len, sources))
        for known, source in sources.items():
            lines = f"{source.about} ({source.size})", f"{source.credit}; licence: {source.licence}"
            click.echo(f"{known:{width}}  {lines[0]}\n{'':{width}}  {lines[1]}", err=bool(name))
    if name is not None:
        click.echo(downloads.download(name, progress=True))
