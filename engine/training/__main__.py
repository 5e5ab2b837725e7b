"""Trains the bundled tagger."""

import argparse
import logging
from itertools import islice
from pathlib import Path
from random import Random

import torch

from coatcheck.analyzers.tagger.model import WEIGHTS
from training import public, teacher, vocabulary
from training.export import export
from training.lessons import Lessons
from training.student import Student, lexicon_of
from training.study import study

_CALIBRATION_BATCHES = 40


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with train/, unlabelled/ and public-figures.txt")
    parser.add_argument("work", type=Path, help="a folder for what is kept between runs")
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="default: the package's own weights")
    parser.add_argument("--teacher-minutes", type=float, default=15)
    parser.add_argument("--minutes", type=float, default=80, help="for the student")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("training").setLevel(logging.INFO)
    torch.manual_seed(0)

    pieces = vocabulary.build()
    taught = arguments.work / "taught.jsonl"
    if not taught.exists():
        teacher.teach(arguments.data, pieces, arguments.teacher_minutes, Random(0), taught)

    torch.set_num_threads(1)
    figures = (arguments.data / "public-figures.txt").read_text("utf-8-sig").splitlines()
    del figures[2::3]  # held out for measuring
    lessons = Lessons([*public.files_in(arguments.data / "train"), taught], figures, pieces)
    student = Student(pieces, lexicon_of(pieces, lessons, arguments.work / "priors.pt"))
    study(student, lessons, arguments.minutes, arguments.work / "student.pt")
    samples = list(islice(lessons.stream("calibration"), _CALIBRATION_BATCHES))
    export(student, pieces.text(), samples, arguments.out)


if __name__ == "__main__":
    main()
