"""Chooses the pieces worth their 384 bytes, and finds each one's pretrained vectors."""

import json
import re
from typing import NamedTuple

import torch
from faker import Faker
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from tokenizers import Tokenizer, models, pre_tokenizers
from torch.nn.functional import normalize

from coatcheck.analyzers.tagger import pieces
from coatcheck.analyzers.tagger.pieces import (
    NEWLINE,
    OPENING,
    TAB,
    UNKNOWN,
    WORD_MARK,
    PieceTokenizer,
    kind_of,
)

BASE = ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "embeddings.word_embeddings.weight")
LEXICON = ("FacebookAI/xlm-roberta-base", "roberta.embeddings.word_embeddings.weight")
"""Has the same pieces as the base model, and knows more about each."""

SIZE = 84_000
_LONGEST_WORD = 48
_WESTERN = re.compile(r"[A-Za-zÀ-ÏÑ-ÖÙ-Üß-ïñ-öù-üœ]+")
_WESTERN_LOCALES = ["en_US", "de_DE", "es_ES", "fr_FR", "it_IT", "nl_NL", "pt_BR"]
_OTHER_LOCALES = ["ru_RU", "uk_UA", "pl_PL", "tr_TR", "vi_VN", "cs_CZ", "ar_AA", "ja_JP", "hi_IN", "el_GR"]
# A name's last character must not share a piece with the particle after it.
_PARTICLE = re.compile(r"▁?.+[은는이가을를의과와도에的了在是]|[和与的了].+|.+(?:さん|様|氏).*")
_NUMBERS = ["7", "24", "350", "1984", "10000", "100000"]
_SYMBOLS = ['":', '",', '":"', '","', '{"', '"}', '"},', "':", "',", "</", "/>", '="', '">', "**", "##", "=="]
_SYMBOLS += ["--", "---", "--------", "========", '"""', "```", "->", "=>", "()", "):", "__", NEWLINE * 2]


class Vocabulary(NamedTuple):
    tokenizer_json: str
    base: torch.Tensor
    lexicon: torch.Tensor
    """The lexicon's vectors, and a few columns that say how the piece is spelled."""


def build(texts: list[str]) -> Vocabulary:
    with open(hf_hub_download(BASE[0], "tokenizer.json"), encoding="utf-8") as file:
        scores: dict[str, float] = dict(json.load(file)["model"]["vocab"])
    rows = {piece: row for row, piece in enumerate(scores)}

    sources = {OPENING: ["<s>"], UNKNOWN: ["<unk>"], WORD_MARK: [WORD_MARK], NEWLINE: ["</s>"], TAB: ["|"]}
    for number in _NUMBERS:
        zeros = "0" * len(number)
        sources |= {WORD_MARK + zeros: [WORD_MARK + number], zeros: [number if number in rows else "000"]}
    sources |= {run: [sources.get(symbol, [symbol])[0] for symbol in run] for run in _SYMBOLS}
    candidates = sources | {
        piece: [piece]
        for piece, score in scores.items()
        if piece not in sources and _usable(piece) and (score > -11 or not _PARTICLE.fullmatch(piece))
    }

    tokenizer = PieceTokenizer(_tokenizer_json(list(candidates)))
    seen = set(tokenizer.encode([*texts, *_names()]).ids.tolist())
    western = _western(rows)
    worth = {
        piece: scores[piece] + _bonus(piece, western) + 2.5 * (index in seen)
        for index, piece in enumerate(candidates)
        if piece not in sources
    }
    alphabet = {piece for piece in [*worth, *sources] if len(piece) == 1}
    ranked = sorted((piece for piece in worth if set(piece) <= alphabet), key=lambda piece: -worth[piece])
    chosen = [*sources, *ranked][:SIZE]
    # Greedy matching must never get stuck, so every character of a piece is a piece itself.
    chosen += sorted({character for piece in chosen for character in piece} - set(chosen))

    places = [[rows.get(source, rows["000"]) for source in candidates[piece]] for piece in chosen]
    lexicon = _vectors(*LEXICON, places)
    lexicon = (lexicon - lexicon.mean(0)) / lexicon.std(0)
    spelling = torch.tensor([_spelling(piece) for piece in chosen])
    return Vocabulary(_tokenizer_json(chosen), _vectors(*BASE, places), torch.cat([lexicon, 3 * spelling], 1))


def _usable(piece: str) -> bool:
    body = piece.removeprefix(WORD_MARK)
    kinds = set(map(kind_of, body))
    if len(kinds) != 1 or kinds & {pieces.SPACE, pieces.DIGIT} or max(body) > "\uffff":
        return False
    return body == piece or kinds.pop() > pieces.DIGIT


def _bonus(piece: str, western: set[str]) -> float:
    """Added to a piece's log frequency, in favour of the ten languages and of what may be a name."""
    body = piece.removeprefix(WORD_MARK)
    kind = kind_of(body[0])
    if len(body) == 1:
        return 10 if body < "\u0700" or "\u1e00" <= body < "\u3100" else 4.5 if kind != pieces.SYMBOL else 0
    if kind == pieces.HANGUL:
        return 1.5
    if kind == pieces.UNSPACED:
        return 0.3 if body >= "\u2e80" else -3
    if _WESTERN.fullmatch(body):
        return 1.5 * body.istitle() + (2.5 if piece in western else 0)
    return -1.5


def _names() -> list[str]:
    names = []
    for locale in _WESTERN_LOCALES + _OTHER_LOCALES:
        faker = Faker(locale)
        faker.seed_instance(0)
        names += [faker.name() for _ in range(500 if locale in _WESTERN_LOCALES else 150)]
    return names


def _western(rows: dict[str, int]) -> set[str]:
    """The pieces whose vectors lie near the common words of one of the seven languages in Latin script."""
    table = _table(*LEXICON)
    latin = [piece for piece in rows if _WESTERN.fullmatch(piece.removeprefix(WORD_MARK))]
    vectors = table[[rows[piece] for piece in latin]]
    middle = vectors.mean(0)
    centres = []
    for locale in _WESTERN_LOCALES:
        words = [WORD_MARK + word for word in Faker(locale).get_words_list() if len(word) > 4]
        centres.append(table[[rows[word] for word in words if word in rows]].mean(0) - middle)
    nearness = (normalize(vectors - middle) @ normalize(torch.stack(centres)).T).amax(1)
    return {latin[index] for index in nearness.topk(len(latin) * 35 // 100).indices.tolist()}


def _spelling(piece: str) -> list[float]:
    body = piece.removeprefix(WORD_MARK) or " "
    kinds = [kind_of(body[0]) == kind for kind in range(1, 6)]
    marks = [body != piece, body[0].isupper(), body.isupper(), body.islower(), body[0] in (NEWLINE, TAB)]
    return [*map(float, kinds + marks), *(float(len(body) == size) for size in range(1, 7))]


def _table(model: str, name: str) -> torch.Tensor:
    with safe_open(hf_hub_download(model, "model.safetensors"), "pt") as weights:
        table: torch.Tensor = weights.get_tensor(name)
    return table


def _vectors(model: str, name: str, places: list[list[int]]) -> torch.Tensor:
    table = _table(model, name)
    return torch.stack([table[rows].mean(0) for rows in places])


def _tokenizer_json(vocabulary: list[str]) -> str:
    ids = {piece: index for index, piece in enumerate(vocabulary)}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token=UNKNOWN, continuing_subword_prefix=""))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.FixedLength(_LONGEST_WORD)]
    )
    return tokenizer.to_str()
