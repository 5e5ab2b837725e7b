"""Requests as raw bytes on a socket."""

import json
import select
import socket
import time
from http.client import HTTPResponse

import pytest

from coatcheck_proxy.serving import protocol
from tests.support.analyzers import MAIL

BODY = json.dumps({"text": f"Mail {MAIL}\r\n\r\nUpgrade: h2c\r\n"}).encode()
SIZED = b"Content-Length: %d\r\n\r\n%s" % (len(BODY), BODY)
CHUNKED = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(BODY), BODY)
HEALTH = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"


def request(framing=SIZED, offer=b"h2c", connection=b"Upgrade, HTTP2-Settings"):
    head = b"POST /v1/scan HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return head + b"Connection: %s\r\nUpgrade: %s\r\n" % (connection, offer) + framing


@pytest.fixture
def connection(start):
    with socket.create_connection(("127.0.0.1", start().base_url.port), 30) as opened:
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield opened


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(protocol, "HEAD_SECONDS", 0.5)


def answer(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        assert response.status == 200
        return json.loads(response.read())


def assert_scanned(connection):
    assert [span["type"] for span in answer(connection)["spans"]] == ["EMAIL_ADDRESS"]


@pytest.mark.parametrize("framing", [SIZED, CHUNKED], ids=["sized", "chunked"])
def test_an_offer_of_http2_is_declined_wherever_the_request_is_cut(connection, framing):
    data = request(framing)
    for cut in range(1, len(data)):
        connection.sendall(data[:cut])
        time.sleep(0.002)
        connection.sendall(data[cut:])
        assert_scanned(connection)


@pytest.mark.parametrize("offer", [b"H2C", b"\th2c ", b"TLS/1.2, h2c"])
def test_any_other_offer_is_declined_too_also_on_a_connections_last_request(connection, offer):
    connection.sendall(request(offer=offer, connection=b"close, upgrade"))
    assert_scanned(connection)


def test_offers_that_arrive_in_one_read_are_each_answered(connection):
    connection.sendall(HEALTH + request() + request(CHUNKED, connection=b"upgrade, close"))
    received = connection.makefile("rb").read()
    assert (received.count(b"HTTP/1.1 200 "), received.count(b'"type":"EMAIL_ADDRESS"')) == (3, 2)


@pytest.mark.parametrize("after_a_request", [False, True])
@pytest.mark.parametrize(
    ("opening", "drip"), [(b"\r\n", b"\r\n"), (b"GET / HT", b""), (b"GET / HTTP/1.1\r\nA: ", b"a")]
)
def test_a_head_that_never_ends_loses_its_connection(impatient, connection, after_a_request, opening, drip):
    if after_a_request:
        connection.sendall(HEALTH)
        answer(connection)
    connection.sendall(opening)
    for _ in range(200):
        if select.select([connection], [], [], 0.1)[0]:
            break
        connection.sendall(drip)
    else:
        pytest.fail("the connection stayed open")


def test_a_connection_that_sends_nothing_is_closed(impatient, connection):
    assert connection.recv(1) == b""


def test_the_deadline_spares_a_slow_body_and_a_pause_between_requests(impatient, connection):
    data = request()
    connection.sendall(data[:-5])
    time.sleep(0.7)
    connection.sendall(data[-5:])
    assert_scanned(connection)
    time.sleep(0.7)
    connection.sendall(HEALTH)
    assert answer(connection) == {"status": "ok"}


def test_a_head_that_keeps_growing_is_refused(connection, monkeypatch):
    monkeypatch.setattr(protocol, "HEAD_BYTES", 2048)
    connection.sendall(b"POST /v1/scan HTTP/1.1\r\nx-filler: ")
    while not select.select([connection], [], [], 0.05)[0]:
        connection.sendall(b"x" * 1024)
    with HTTPResponse(connection) as response:
        response.begin()
        assert (response.status, response.read()) == (400, b"The request's headers are larger than 2 KiB.")
