"""The deep model that learns from the public sets, and that the tagger then imitates."""

from random import Random

import torch

from coatcheck.analyzers.tagger.pieces import PieceTokenizer
from training import public
from training.batches import batches, windows
from training.fit import fit
from training.network import Network, pretrained
from training.vocabulary import Vocabulary

DEPTH = 8


def train(corpus: public.Corpus, vocabulary: Vocabulary, seed: int) -> Network:
    random = Random(seed)
    torch.manual_seed(seed)
    tokenizer = PieceTokenizer(vocabulary.tokenizer_json)
    lessons = []
    for swap, plain in ((0.0, 0.6), (0.5, 0.3), (0.1, 0.5)):
        examples = public.varied(corpus, random, swap=swap, plain=plain)
        lessons += batches(windows(examples, tokenizer), random, 1536)
    network = pretrained(vocabulary, DEPTH)
    fit(network, lessons, (2e-4, 0.0))
    return network
