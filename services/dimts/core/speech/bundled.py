"""The models and the sample that come with dimts."""

from pathlib import Path

FOLDER = Path(__file__).parents[2] / "bundled"
SAMPLE = FOLDER / "sample"
SAMPLE_QUERY = "አዲስ አበባ"
