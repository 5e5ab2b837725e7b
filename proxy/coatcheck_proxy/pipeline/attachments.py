"""Puts text in the place of each attachment: a document's own, or a line that says what was left out."""

from collections.abc import Iterable
from contextlib import closing
from functools import partial

from coatcheck import CoatcheckError, InvalidInputError, LimitError, Passage
from coatcheck_proxy.documents import marks
from coatcheck_proxy.documents.cache import Outcome
from coatcheck_proxy.documents.job import Unreadable
from coatcheck_proxy.documents.reader import DocumentReader
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.wire.attachments import Attachment

_NOT_A_FILE = Unreadable("is an image, audio or video, which cannot be scanned")
_NOT_HERE = Unreadable("is only a URL or an id, which is not fetched")


async def replace_attachments(
    context: Context, reader: DocumentReader, attachments: Iterable[Attachment]
) -> None:
    """Raises if the user has just attached what cannot be read."""
    characters, refusals = 0, []
    for index, attachment in enumerate(list(attachments)):
        outcome = await _read(context, reader, attachment)
        if isinstance(outcome, str):
            text = outcome
        else:
            text = f"[An attachment was left out here, and you cannot see it. It {outcome.cause}.]"
            if attachment.is_new and not _was_refused(context, reader, attachment, index):
                refusals.append(outcome)
        if name := await _scannable(context, attachment.name):
            if attachment.rename:
                attachment.rename(name)
            else:
                text = f"[File: {name}]\n{text}"
        attachment.replace(text)
        characters += len(text)
        context.profile.engine.limits.check_characters(characters)
    if refusals:
        raise _refusal(refusals[0])


async def _read(context: Context, reader: DocumentReader, attachment: Attachment) -> Outcome:
    if not attachment.is_file:
        return _NOT_A_FILE
    if attachment.data is None:
        return _NOT_HERE
    file = (attachment.data, attachment.name, attachment.media_type)
    key = await context.services.lanes.run(partial(reader.cache.key, context.caller.id, *file), len(file[0]))
    outcome = reader.cache.get(key)
    if outcome is None or (attachment.is_new and isinstance(outcome, Unreadable) and outcome.may_pass):
        return await reader.read_encoded(key, *file)
    return outcome


async def _scannable(context: Context, name: str) -> str:
    """A file's name as it is, or with its words apart if only that shows the personal data in it."""
    spaced = marks.spaced(name)
    if spaced == name:
        return name
    with closing(context.tokenizer()) as tokenizer:
        scan = tokenizer.look_up([Passage(f"[File: {spaced}]")])
        [hits] = await context.services.lanes.run(partial(tokenizer.detect, scan), 0, new=scan.pending)
    return spaced if hits else name


def _was_refused(context: Context, reader: DocumentReader, attachment: Attachment, index: int) -> bool:
    """Some clients add the user's next words to the message that was refused, which makes it history."""
    refusals = reader.cache.refusals
    key = refusals.key(context.caller.id, str(index), attachment.data or "")
    parts_after = refusals.get(key)
    if parts_after is not None and attachment.parts_after > parts_after:
        return True
    refusals.put(key, attachment.parts_after)
    return False


def _refusal(why: Unreadable) -> CoatcheckError:
    message = f"An attachment {why.cause}."
    if why.is_limit:
        return LimitError(message)
    return InvalidInputError(
        f"{message} Send its content as text or, to send all attachments unscanned, set `privacy.media: pass`.",
        code="unsupported_content",
    )
