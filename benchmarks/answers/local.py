"""SmolLM2 behind the part of Chat Completions that the tasks use."""

import asyncio
import json
from typing import Any

from aiohttp import web

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
MOST_TOKENS = 80
# What its chat template says where a request has no system message.
_DEFAULT_SYSTEM = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"
_CALL = "\n\nCall this function by answering with its arguments as one JSON object:\n"
_QUIET_SECONDS = 2


def opening_of(tool: dict[str, Any]) -> str:
    """The model is poor at the format of a call, so its arguments are begun for it."""
    return f'{{"{tool["function"]["parameters"]["required"][0]}":'


def prompt_of(request: dict[str, Any]) -> str:
    messages = {message["role"]: message["content"] for message in request["messages"]}
    system, begun = messages.get("system", _DEFAULT_SYSTEM), ""
    if tools := request.get("tools"):
        system, begun = system + _CALL + json.dumps(tools[0]["function"]), opening_of(tools[0])
    turns = f"system\n{system}<|im_end|>\n<|im_start|>user\n{messages['user']}<|im_end|>\n"
    return f"<|im_start|>{turns}<|im_start|>assistant\n{begun}"


def is_whole(answer: str) -> bool:
    """What follows an object of JSON is only talk."""
    return answer.rstrip().endswith("}") and "${" not in answer


class LocalModel:
    """Gathers requests until no more come, and answers them together."""

    def __init__(self) -> None:
        from benchmarks.answers.llama import Llama

        self._model = Llama(MODEL)
        self._waiting: list[tuple[str, asyncio.Future[str]]] = []

    async def answer(self, request: web.Request) -> web.Response:
        body = await request.json()
        future: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._waiting.append((prompt_of(body), future))
        await asyncio.sleep(_QUIET_SECONDS)
        if self._waiting and self._waiting[-1][1] is future:
            batch, self._waiting = self._waiting, []
            prompts = [prompt for prompt, _ in batch]
            texts = await asyncio.to_thread(self._model.complete, prompts, MOST_TOKENS, is_whole)
            for (_, waiting), text in zip(batch, texts, strict=True):
                waiting.set_result(text)
        message: dict[str, Any] = {"role": "assistant", "content": await future}
        if tools := body.get("tools"):
            function = {
                "name": tools[0]["function"]["name"],
                "arguments": opening_of(tools[0]) + message.pop("content"),
            }
            message["tool_calls"] = [{"id": "call_1", "type": "function", "function": function}]
        return web.json_response({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})
