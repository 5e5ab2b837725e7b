"""Names of tools and fields cannot hold a token, so one that holds personal data is refused."""

import re
from collections.abc import Iterable
from functools import partial

from coatcheck import InvalidInputError, Passage
from coatcheck.detection.detector import Scan
from coatcheck.entities import GUESSED_TYPES
from coatcheck.tokenizer import Tokenizer
from coatcheck_proxy.memory.forms import is_ordinary
from coatcheck_proxy.memory.recollection import Recollection
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.pipeline.tokenizing import TELLING

# Between the words of `payTo88231907`.
_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=[0-9])|(?<=[0-9])(?=[A-Za-z])")
# A password such as `web_search` is not given away by a tool of that name.
_WORDS = re.compile(r"[a-z]+(?:[-_][a-z]+)+")
_SHORTEST_KEY = 12


async def check_names(
    context: Context, tokenizer: Tokenizer, memory: Recollection, names: Iterable[str]
) -> None:
    """Call it after the request's texts were tokenized, so that their values are known."""
    if not (distinct := list(dict.fromkeys(names))):
        return
    lanes, bulk = context.services.lanes, 20 * sum(map(len, distinct))
    passages = [Passage(name.replace("_", " "), is_key=True) for name in distinct]
    scan = await lanes.run(partial(tokenizer.look_up, passages), bulk)
    await lanes.run(partial(_check, context, tokenizer, memory, distinct, scan), bulk, new=scan.pending)


def _check(
    context: Context, tokenizer: Tokenizer, memory: Recollection, names: list[str], scan: Scan
) -> None:
    # A model's guess that a tool's name holds a person's is not reason enough to refuse a request.
    types = {
        hit.type
        for hits in tokenizer.detect(scan)
        for hit in hits
        # Nor is a label's: what follows `password` in `password_reset2` is none.
        if hit.type not in GUESSED_TYPES and (hit.type != "SECRET" or hit.end - hit.start >= _SHORTEST_KEY)
    }
    glued = [name for name in names if not (name.islower() and name.replace("_", "").isalpha())]
    text = "\n".join([*names, _JOINT.sub(" ", "\n".join(glued))])
    known = tokenizer.known()
    values = {text[start:end]: type_ for start, end, type_ in known.find(text)} if known else {}
    remembered = memory.values.recall(memory.values.candidates([text]))
    values |= {value: type_ for value, type_ in remembered.items() if len(value) >= TELLING}
    guessed = {original.value for original in tokenizer.originals().values()}.intersection(names)
    for value, type_ in values.items():
        # One word of a name gives nobody away, nor does a tool's own name that was taken for a person's.
        is_guess = type_ in GUESSED_TYPES and (value.isalnum() or value in guessed)
        is_allowed = any(value.lower() == allowed.lower() for allowed in context.profile.privacy.allow)
        if not (
            is_guess
            or is_allowed
            or is_ordinary(value, type_)
            or (type_ == "SECRET" and _WORDS.fullmatch(value))
        ):
            types.add(type_)
    if types := types & context.profile.engine.types:
        raise InvalidInputError(
            f"The name of a tool or a field holds personal data ({min(types)}), and a name cannot hold a "
            "token. Rename it, or list the value in `privacy.allow`."
        )
