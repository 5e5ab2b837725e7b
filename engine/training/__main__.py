"""Trains the bundled tagger."""

import argparse
import logging
from pathlib import Path

import torch

from coatcheck.analyzers.tagger.model import WEIGHTS
from training import public, student, teacher, vocabulary
from training.export import export
from training.network import Network

EPOCHS = 16
REVIEW_EPOCHS = 4
DRILLS = 1_500


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with labelled JSON Lines in train/")
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="default: the package's own weights")
    parser.add_argument("--teacher", type=Path, help="keep the teacher in this file, or reuse it from there")
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("training").setLevel(logging.INFO)

    corpus = public.read(arguments.data)
    pieces = vocabulary.build(public.all_text(corpus))
    if arguments.teacher and arguments.teacher.exists():
        deep = Network(pieces, teacher.DEPTH)
        deep.load_state_dict(torch.load(arguments.teacher))
    else:
        deep = teacher.train(corpus, pieces, arguments.seed)
        if arguments.teacher:
            torch.save(deep.state_dict(), arguments.teacher)

    taught = student.taught_by(deep, corpus, pieces, arguments.seed)
    lessons = student.Lessons(corpus, pieces, taught, arguments.seed)
    tagger = student.pruned(deep, lessons, arguments.seed)
    for left in range(arguments.epochs, 0, -1):
        student.study(tagger, deep, lessons, left)
    for left in range(REVIEW_EPOCHS, 0, -1):
        student.study(tagger, deep, lessons, left, DRILLS)
    export(tagger, pieces.tokenizer_json, lessons.epoch()[:40], arguments.out)


if __name__ == "__main__":
    main()
