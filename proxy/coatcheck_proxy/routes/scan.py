"""`POST /v1/scan`: what the model would see of a text."""

from contextlib import closing
from functools import partial

from coatcheck_proxy.asgi.connection import Connection
from coatcheck_proxy.codec import encode, parse_request
from coatcheck_proxy.pipeline.conversation import Conversation
from coatcheck_proxy.pipeline.dry_scan import describe
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.pipeline.tokenizing import Tokenizing
from coatcheck_proxy.wire.parts import Message, Text
from coatcheck_proxy.wire.rules import wrong_shape


async def scan(connection: Connection, context: Context) -> None:
    data = await connection.body.read()
    with connection.watched(), closing(context.tokenizer()) as tokenizer:
        run = partial(context.services.lanes.run, bulk=len(data))
        body = await run(partial(parse_request, data, context.profile.limits.nesting))
        if not isinstance(body.get("text"), str):
            raise wrong_shape("text", "a string")
        tokenizing = Tokenizing(context, tokenizer, Conversation("request"), await context.recollection())
        [result] = await tokenizing.run([Text.at(body, "text", Message("user"))], "model")
        connection.report_protected()
        await connection.answer(200, await run(lambda: encode(describe(result))))
