"""Small picture files."""

from io import BytesIO
from pathlib import Path
from typing import Any

from jaxintent.errors import require


def new_figure(width: float, height: float) -> Any:
    """A matplotlib figure, in inches."""
    require("plots", "matplotlib", "PIL")
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def save(figure: Any, path: Path) -> None:
    """A PNG with a palette, which is a third of the size."""
    from PIL import Image

    figure.savefig(full := BytesIO(), format="png", dpi=90)
    Image.open(full).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(path)
