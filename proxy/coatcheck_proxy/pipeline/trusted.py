"""A request to a trusted upstream, whose texts go as they are."""

from coatcheck.tokenizer import Tokenizer
from coatcheck_proxy.codec import Json
from coatcheck_proxy.pipeline.calls import Offer
from coatcheck_proxy.pipeline.conversation import Conversation
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.pipeline.recall import Recall
from coatcheck_proxy.pipeline.reply import Reply
from coatcheck_proxy.wire.base import Wire
from coatcheck_proxy.wire.parts import RequestParts


async def entrust(
    context: Context, tokenizer: Tokenizer, wire: Wire, body: Json, parts: RequestParts
) -> Reply:
    """The results of tools that the proxy ran hold tokens even here, so the reply may need restoring."""
    tokenizer.limits.check_characters(sum(len(text.text) for text in parts.texts))
    recall = Recall(context, tokenizer, wire)
    conversation = Conversation("conversation", await recall.stored_history(body))
    await recall.results(parts)
    recall.note_sent(parts.texts, conversation.name)
    memory = await context.recollection() if tokenizer.originals() else None
    offers = {tool.name: Offer(tool.schema) for tool in parts.tools}
    return Reply(context, tokenizer, conversation, memory, recall, offers)
