"""The script that runs Duckling's bindings in a child process: one line in, one line out.

The bindings cannot be interrupted, hold the GIL, take exponential time on some texts and replace
the handler of Ctrl-C, so they are kept out of the caller's process. A call that uses more processor
time than it was given ends this process, by the default action of SIGPROF.
"""

import json
import signal
import struct
import sys
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

_ZONE = "Fixed"


def main(packages: str) -> None:
    sys.path.append(packages)
    import duckling

    @cache
    def zones(offset: int) -> Any:
        """Duckling reads zones only from files. This is a TZif file (RFC 8536) of one offset."""
        with TemporaryDirectory() as folder:
            content = struct.pack(">4s16x6llBB4s", b"TZif", 0, 0, 0, 0, 1, 4, offset, 0, 0, b"LMT")
            Path(folder, _ZONE).write_bytes(content)
            return duckling.load_time_zones(folder)

    @cache
    def locale_named(name: str) -> Any:
        language = duckling.parse_lang(name.partition("_")[0].upper())
        return duckling.parse_locale(name, duckling.default_locale_lang(language))

    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    for line in sys.stdin.buffer:
        text, dimensions, latent, locale, timestamp, offset, seconds = json.loads(line)
        now = duckling.parse_ref_time(zones(offset), _ZONE, timestamp)
        context, started = duckling.Context(now, locale_named(locale)), time.process_time()
        signal.setitimer(signal.ITIMER_PROF, seconds)
        found = duckling.parse_text(text, context, duckling.parse_dimensions(dimensions), latent)
        signal.setitimer(signal.ITIMER_PROF, 0)
        sys.stdout.buffer.write(f"[{found},{time.process_time() - started}]\n".encode())
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(sys.argv[1])
