"""The HTML pages in `jaxintent/pages`. Every value that is put into one is escaped."""

import base64
import hashlib
from typing import Any

from jaxintent.errors import require


def render_page(name: str, **values: Any) -> str:
    """The page's policy lets only its own script run, and lets it load nothing from elsewhere."""
    require("report", "jinja2")
    import jinja2

    loader = jinja2.PackageLoader("jaxintent", "pages")
    pages = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    pages.filters["percent"] = "{:.1%}".format
    script = loader.get_source(pages, name.replace(".html", ".js"))[0].replace("\r\n", "\n")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return pages.get_template(name).render(script=script, script_digest=digest, **values)
