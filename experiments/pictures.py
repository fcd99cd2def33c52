"""Small picture files."""

from io import BytesIO
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image


def save(figure: Figure, path: Path) -> None:
    """A PNG with a palette, which is a third of the size."""
    figure.savefig(full := BytesIO(), format="png", dpi=90)
    Image.open(full).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE).save(path)
