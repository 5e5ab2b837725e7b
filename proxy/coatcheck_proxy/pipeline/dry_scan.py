"""A dry run: what the model would see of a text."""

from coatcheck.tokenizer import Tokenized
from coatcheck.tokens.shape import type_of
from coatcheck_proxy.codec import Json


def describe(result: Tokenized) -> Json:
    spans = [
        {
            "start": hit.start,
            "end": hit.end,
            "type": type_of(token),
            "score": round(hit.score, 3),
            "providers": hit.providers,
        }
        for hit, token in zip(result.hits, result.tokens, strict=True)
    ]
    return {"text": result.text, "spans": spans}
