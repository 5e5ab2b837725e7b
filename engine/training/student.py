"""The shipped model: the teacher's first layers, pruned while they learn to imitate the whole."""

import copy
import logging
from random import Random

import torch
from torch import Tensor
from torch.nn import functional

from coatcheck.analyzers.tagger.pieces import PieceTokenizer
from training import public
from training.batches import Batch, batches, windows
from training.fit import Loss, fit, states_of, tagging_loss
from training.neighbours import Neighbours
from training.network import Network
from training.pruning import Importance
from training.synthetic import Synthetic
from training.vocabulary import Vocabulary

log = logging.getLogger(__name__)

DEPTH = 4
CUTS = [(50, 36, 3584), (70, 27, 2560), (120, 21, 1856), (160, 16, 1408)]
"""Steps of training, then the attention heads and feed-forward units that remain in all."""
RATE = 5e-4
_FADING_EPOCHS = 8
_TOKENS = 2048
_TEMPERATURE = 2.0


@torch.no_grad()
def taught_by(teacher: Network, corpus: public.Corpus, vocabulary: Vocabulary, seed: int) -> list[Batch]:
    """The public sets, with what the teacher makes of every piece."""
    random = Random(seed)
    examples = public.varied(corpus, random, swap=0.0, plain=0.5)
    cut = windows(examples, PieceTokenizer(vocabulary.tokenizer_json))
    read = batches(Neighbours(vocabulary).mix_into(cut, random, 0.25), random, _TOKENS)
    teacher.eval()
    return [batch._replace(taught=states_of(teacher, batch).bfloat16()) for batch in read]


class Lessons:
    def __init__(self, corpus: public.Corpus, vocabulary: Vocabulary, taught: list[Batch], seed: int) -> None:
        self._taught, self._random = taught, Random(seed)
        self._tokenizer = PieceTokenizer(vocabulary.tokenizer_json)
        self._neighbours = Neighbours(vocabulary)
        self._synthetic = Synthetic(corpus, self._random)

    def epoch(self, drills: int = 0) -> list[Batch]:
        """Its made-up text is new every time."""
        random = self._random
        renamed = self._synthetic.renamed(plain=0.4)
        examples = random.sample(renamed, len(renamed) * 3 // 5) + self._synthetic.made_up(11_500)
        if drills:
            examples += self._synthetic.review(drills)
        cut = self._neighbours.mix_into(windows(examples, self._tokenizer), random, 0.3)
        lessons = batches(cut, random, _TOKENS) + random.sample(self._taught, len(self._taught) // 2)
        random.shuffle(lessons)
        return lessons


def pruned(teacher: Network, lessons: Lessons, seed: int) -> Network:
    torch.manual_seed(seed)
    student = copy.deepcopy(teacher)
    student.use(student.layers[:DEPTH])
    waiting = lessons.epoch()
    for steps, heads, units in CUTS:
        importance = Importance(student)
        fit(student, waiting[:steps], (RATE / 2, RATE / 2), _imitating(teacher, 1.0), importance.watch)
        importance.prune(heads, units)
        waiting = waiting[steps:]
        log.info("pruned to %s", [(layer.heads, layer.reduce.in_features) for layer in student.layers])
    return student


def study(student: Network, teacher: Network, lessons: Lessons, epochs_left: int, drills: int = 0) -> None:
    """One epoch. Over the last ones, the learning rate and the pull of the teacher's states fade."""
    log.info("%d epochs left", epochs_left)
    before, after = (min(1, left / _FADING_EPOCHS) for left in (epochs_left, epochs_left - 1))
    fit(student, lessons.epoch(drills), (RATE * before, RATE * after), _imitating(teacher, before))


def _imitating(teacher: Network, closeness: float) -> Loss:
    """Where the teacher has read the text, its odds count as much as the labels, and its states `closeness`."""

    def loss(batch: Batch, states: Tensor, logits: Tensor) -> Tensor:
        tagging = tagging_loss(batch, states, logits)
        if batch.taught is None:
            return tagging
        taught = batch.taught.float()
        with torch.no_grad():
            odds = (teacher.head(taught) / _TEMPERATURE).softmax(-1)
        apart = functional.kl_div((logits / _TEMPERATURE).log_softmax(-1), odds, reduction="none").sum(-1)
        distance = _TEMPERATURE**2 * apart / 2 + closeness * (states - taught).square().mean(-1)
        return tagging / 2 + (distance * batch.present).sum()

    return loss
