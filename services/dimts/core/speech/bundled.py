"""The models that come with dimts."""

from pathlib import Path

FOLDER = Path(__file__).parents[2] / "bundled"
