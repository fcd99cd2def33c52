"""`jaxintent serve`"""

import gc
import ipaddress
import logging
import os
import signal
import socket
from pathlib import Path
from typing import Any

import click

from jaxintent.cli.options import duckling_option, refusal_option, timezone_option
from jaxintent.errors import InputError, require

TOKEN_VARIABLE = "JAXINTENT_TOKEN"
_DRAIN_SECONDS = 25


@click.command()
@click.argument("model", type=Path)
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=5005, show_default=True)
@click.option("--no-token", is_flag=True, help=f"Listen beyond loopback without {TOKEN_VARIABLE}.")
@click.option("--queue", type=click.IntRange(1), help="Texts that may wait.  [default: 2000]")
@refusal_option
@timezone_option
@duckling_option
def serve(
    model: Path, host: str, port: int, no_token: bool, queue: int | None, **loading: Any
) -> None:
    """Answer over HTTP, as Rasa's NLU does. A new model in the folder is swapped in."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        raise InputError("not an address of this machine", f"--host {host}") from None
    family, kind, protocol, _, address = min(found, key=lambda each: each[0])  # IPv4 first
    if not (token or no_token or ipaddress.ip_address(address[0]).is_loopback):
        raise InputError(f"others can reach {host}; set {TOKEN_VARIABLE}, or give --no-token")
    require("serve", "fastapi", "uvicorn", "prometheus_client", "jinja2")
    # Bound now, so that a port in use is reported at once. It listens once the model is ready.
    with socket.socket(family, kind, protocol) as listener:
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            listener.bind(address)
        except OSError as error:
            raise InputError(error.strerror or "cannot listen", f"{host}:{port}") from None
        _run(listener, model, token, queue, loading)


def _run(
    listener: socket.socket, folder: Path, token: str, queue: int | None, loading: dict[str, Any]
) -> None:
    import uvicorn

    from jaxintent.serving.app import QUEUE_TEXTS, create_app
    from jaxintent.serving.served import ServedModel, log

    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    app = create_app(ServedModel(folder, **loading), token, queue or QUEUE_TEXTS)
    gc.freeze()  # A full garbage collection over the libraries' objects would pause for 100 ms.
    config = uvicorn.Config(
        app,
        access_log=False,  # A URL may hold the token.
        log_level="warning",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    server = uvicorn.Server(config)
    # uvicorn drains, and then passes the signal on to this, so the exit status is 0.
    signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
    listener.listen(config.backlog)
    host, port = listener.getsockname()[:2]
    log.info("Serving %s on http://%s:%d", folder, f"[{host}]" if ":" in host else host, port)
    server.run([listener])
