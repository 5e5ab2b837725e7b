import gzip

import pytest

from coatcheck._support.http import Endpoint, RemoteError, concurrently
from coatcheck.errors import ConfigurationError
from tests.support.stub_server import Reply, StubServer


@pytest.fixture
def server():
    with StubServer() as stub:
        yield stub


def post(server, **options):
    endpoint = Endpoint(server.url, retry_delay=0, **options)
    try:
        return endpoint.post("/x", {}, lambda answer: answer)
    except RemoteError as error:
        assert error.__context__ is None and "127.0.0.1" not in str(error)
        return error.kind, error.attempts
    finally:
        endpoint.close()


@pytest.mark.parametrize(
    ("reply", "kind", "attempts"),
    [
        (None, "unavailable", 2),
        *((Reply(status=status), "unavailable", 2) for status in (408, 429, 500, 503)),
        *((Reply(status=status), "failed", 1) for status in (400, 401, 404)),
        (Reply(status=307, headers={"location": "/elsewhere"}), "failed", 1),
        (Reply(b"[" * 900), "invalid_response", 1),
        (Reply(["x" * 1000]), "invalid_response", 1),
        (
            Reply(gzip.compress(b"[]" + b" " * 5000), headers={"content-encoding": "gzip"}),
            "invalid_response",
            1,
        ),
    ],
)
def test_only_passing_faults_are_tried_again_and_only_once(server, reply, kind, attempts):
    server.answer = lambda request: reply
    assert post(server, max_response_bytes=1000) == (kind, attempts)
    assert [request.path for request in server.requests] == ["/x"] * attempts


def test_a_second_attempt_can_succeed_and_carries_no_cookie(server, monkeypatch):
    replies = iter([Reply(status=503, headers={"set-cookie": "a=1"}), Reply([1])])
    server.answer = lambda request: next(replies)
    with StubServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert post(server) == [1]
    assert "cookie" not in server.requests[1].headers


@pytest.mark.parametrize("manner", ["hang", "trickle"])
def test_the_deadline_covers_the_whole_answer(server, manner):
    server.answer = getattr(server, manner)
    assert post(server, timeout=0.1) == ("timeout", 2)


@pytest.mark.parametrize(
    ("url", "headers"),
    [
        *((f"http://127.0.0.1{end}", {}) for end in ("?hunter2", "#hunter2", ":hunter2")),
        ("http://me:hunter2@127.0.0.1", {}),
        ("hunter2", {}),
        ("http://127.0.0.1", {"x-key": "hunter2\nx: y"}),
    ],
)
def test_an_unusable_address_or_header_is_refused_without_being_shown(url, headers):
    with pytest.raises(ConfigurationError) as caught:
        Endpoint(url, headers=headers)
    assert "hunter2" not in str(caught.value)


def test_concurrent_results_keep_their_order_and_a_failure_is_raised():
    assert concurrently(lambda n: -n, range(50), 4) == [-n for n in range(50)]
    with pytest.raises(ZeroDivisionError):
        concurrently(lambda n: 1 / n, range(-5, 50), 4)
