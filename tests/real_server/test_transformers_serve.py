"""A real model behind a server that is not ours. docs/development.md says how to run it."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress

import httpx
import pytest
from fastapi.responses import StreamingResponse

from tests.support.analyzers import MAIL
from tests.support.replies import text_of, user

pytestmark = pytest.mark.models

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# So small a model copies a token only after examples.
DIALOGUE = [
    *user("Repeat: The door is open"),
    {"role": "assistant", "content": "The door is open"},
    *user("Repeat: ORDER_x81k2mqa"),
    {"role": "assistant", "content": "ORDER_x81k2mqa"},
    *user(f"Repeat: {MAIL}"),
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    program = os.environ.get("COATCHECK_TEST_TRANSFORMERS") or shutil.which("transformers")
    if not program:
        pytest.skip("`transformers serve` is not installed; see docs/development.md")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "serve", MODEL, "--host", "127.0.0.1", "--port", str(port), "--device", "cpu"]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    log = tmp_path_factory.mktemp("serve") / "log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            [*command, "--dtype", "float32"],
            env=environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process,
    ):
        try:
            deadline = time.monotonic() + 300
            while not listens(port):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            # The model runs in a child of its own.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def client(server, start, upstream):
    """The recording upstream hands each request on, and the server's bytes back as they come."""

    async def hand_on(body):
        http = httpx.AsyncClient(base_url=server, timeout=120, trust_env=False)
        route = upstream.requests[-1].url.path.removeprefix("/v1/")
        reply = await http.send(http.build_request("POST", route, json=body), stream=True)

        async def chunks():
            try:
                async for chunk in reply.aiter_bytes():
                    yield chunk
            finally:
                await http.aclose()

        return StreamingResponse(chunks(), reply.status_code, media_type=reply.headers["content-type"])

    upstream.override = hand_on
    return start().with_options(timeout=120)


def test_chat_gives_the_original_back_streamed_and_not(client, probe):
    request = {"model": MODEL, "messages": DIALOGUE, "temperature": 0, "max_tokens": 24}
    plain = client.chat.completions.create(**request).choices[0].message.content
    assert MAIL in plain
    assert text_of(client.chat.completions.create(**request, stream=True)) == plain
    probe.assert_model_never_saw(MAIL)


def test_responses_gives_the_original_back_streamed_and_not(client, probe):
    request = {"model": MODEL, "input": DIALOGUE, "temperature": 0, "max_output_tokens": 24}
    plain = client.responses.create(**request).output_text
    assert MAIL in plain
    events = list(client.responses.create(**request, stream=True))
    assert "".join(event.delta for event in events if event.type == "response.output_text.delta") == plain
    assert events[-1].response.output_text == plain
    probe.assert_model_never_saw(MAIL)
