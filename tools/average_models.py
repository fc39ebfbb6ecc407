"""Writes a model whose weights are the mean of others': `average_models.py OUT MODEL MODEL…`. Needs the train extra.

It makes sense only for models that were trained on from one another, or from the same one.
"""

import shutil
import sys
from pathlib import Path

from dimts.core.speech.acoustic import FROZEN, METADATA, TRAINED
from dimts.training import graph


def main() -> None:
    out, *folders = map(Path, sys.argv[1:])
    models = [graph.read_weights(folder / TRAINED) for folder in folders]
    out.mkdir()
    shutil.copyfile(folders[0] / FROZEN, out / FROZEN)
    mean = {name: sum(model[name] for model in models) / len(models) for name in models[0]}
    graph.write_trained(mean, out / TRAINED, METADATA)


if __name__ == "__main__":
    main()
