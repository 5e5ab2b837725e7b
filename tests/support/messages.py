"""Requests and replies in Anthropic's format. In a reply, `{PERSON}` stands for a token."""

import json

from fastapi.responses import Response, StreamingResponse

from coatcheck.testing import fill
from coatcheck_proxy.testing.messages import events


def tool(name, **properties):
    return {"name": name, "input_schema": {"type": "object", "properties": properties}}


def text(words, **more):
    return {"type": "text", "text": words, **more}


def message(*content, **more):
    frame = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "stop_reason": "end_turn"}
    return frame | {"content": list(content), "usage": {"input_tokens": 1, "output_tokens": 1}} | more


def sse(listed):
    spelled = (f"event: {event.get('type')}\ndata: {json.dumps(event)}\n\n" for event in listed)
    return StreamingResponse(spelled, media_type="text/event-stream")


def answers(reply, edit=list):
    """For `ModelServer.override`. `reply` may be a function of the request; `edit` changes a stream's events."""

    async def answer(request):
        body = fill(json.dumps(reply(request) if callable(reply) else reply), request)
        if request.get("stream"):
            return sse(edit(list(events(json.loads(body)))))
        return Response(body, media_type="application/json")

    return answer


def ask(client, messages, stream=False, **options):
    """The whole reply, as the SDK puts it together."""
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    request = {"model": "m", "max_tokens": 100, "messages": messages} | options
    if not stream:
        return client.beta.messages.create(**request)
    with client.beta.messages.stream(**request) as running:
        return running.get_final_message()


def code_of(raised):
    return raised.value.body["error"]["code"]
