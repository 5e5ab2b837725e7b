"""What the model is given so that it can work with tokens: the note, and schemas that admit them."""

from collections.abc import Sequence

from coatcheck.note import NOTE, PRONOUNCEABLE_NOTE, VERBATIM_NOTE
from coatcheck.schemas.admitting import TOKEN_PATTERN, admit_tokens, without_tokens
from coatcheck.tokenizer import Tokenized, Tokenizer
from coatcheck_proxy.codec import Json, dumps, loads
from coatcheck_proxy.memory.texts import Texts
from coatcheck_proxy.wire.base import Wire
from coatcheck_proxy.wire.parts import RequestParts, Text


def note_for(setting: bool | str, tokenizer: Tokenizer) -> str:
    if setting is not True:
        return setting or ""
    if tokenizer.style.verbatim:
        return VERBATIM_NOTE
    return PRONOUNCEABLE_NOTE if tokenizer.style.pronounceable else NOTE


def needs_note(
    tokenizer: Tokenizer, records: Texts, parts: RequestParts, results: Sequence[Tokenized], *, recalled: bool
) -> bool:
    """A conversation that went without it goes on so, since the note would change what was sent.

    `recalled` says that history which the provider keeps has tokens.
    """
    explained = {original.token for original in tokenizer.originals().values()}
    has_history = has_token = False
    for text, result in zip(parts.texts, results, strict=True):
        has_history = has_history or text.message.by_model
        if text.message.role and not explained.isdisjoint(result.tokens):
            if not has_history:
                return True
            has_token = True
    has_tools = bool(parts.tools)
    return records.keeps_note(recalled or has_token or has_tools, has_tools=has_tools)


def admit_tokens_in(wire: Wire, body: Json) -> None:
    for holder, key in (*wire.tool_schemas(body), *wire.reply_schemas(body)):
        holder[key] = admit_tokens(holder[key])


def take_out_of(echo: Text, note: str) -> None:
    """A reply that repeats the request shows it as the client sent it."""
    if echo.tree:
        if TOKEN_PATTERN in echo.text:
            echo.write(dumps(without_tokens(loads(echo.text))))
    elif note and echo.text.endswith(note):
        echo.write(echo.text.removesuffix(note).removesuffix("\n\n"))
        if not echo.text:
            holder, key = echo.slots[0]
            holder[key] = None
