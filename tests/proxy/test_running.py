"""Signals, workers and threads, in real processes."""

import contextlib
import copy
import json
import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import psutil
import pytest

from coatcheck.testing import ToolCall, fill
from tests.support import faulty
from tests.support.analyzers import CARD, MAIL
from tests.support.process import ProxyProcess, metrics_of, until
from tests.support.replies import chunk, completion, text_of, tool, user, whole
from tests.support.rig import KEYS, Rig, assert_no_canary

CHATS = 'coatcheck_requests_total{code="",route="/v1/chat/completions",status="200"}'
DRAIN = 2


@pytest.fixture(scope="module", params=[1, 2], ids=["one worker", "two workers"])
def rig(request):
    """The last test that uses it ends its process."""
    server = {"workers": request.param, "log_level": "debug", "drain_timeout": DRAIN}
    with Rig(30, lambda config: config.update(server=server)) as rig:
        rig.count = request.param
        until(lambda: len(serving(rig)) == rig.count)
        yield rig
        assert_no_canary(rig.proxy.output())


def serving(rig):
    """The ids of the processes that have begun to serve and are still alive."""
    started = re.findall(r"Process (\d+) is serving", rig.proxy.output())
    return [pid for pid in map(int, started) if psutil.pid_exists(pid)]


def each_worker(rig, **options):
    """A client for each worker in turn, while the others are stopped."""
    workers = serving(rig)
    for pid in workers:
        others = [psutil.Process(other) for other in workers if other != pid]
        try:
            for other in others:
                other.suspend()
                until(lambda: other.status() == psutil.STATUS_STOPPED)  # noqa: B023
            with rig.new_client(**options) as client:
                yield client
        finally:
            for other in others:
                other.resume()


def hang_up(rig, expected, times):
    before = rig.proxy.output().count(expected)
    rig.proxy.signal(signal.SIGHUP)
    until(lambda: rig.proxy.output().count(expected) >= before + times)


@contextlib.contextmanager
def reloaded(rig, change):
    def reload(config):
        rig.proxy.write_config(config)
        hang_up(rig, "Reloaded", rig.count)

    config = copy.deepcopy(rig.config)
    change(config)
    reload(config)
    try:
        yield
    finally:
        reload(rig.config)


@contextlib.contextmanager
def held_stream(rig):
    """A stream that has shown its first word and half a token. The event lets the upstream end it."""
    go_on = threading.Event()

    def answer(exchange):
        token = fill("{EMAIL_ADDRESS}", exchange.json)
        exchange.send(faulty.STREAM_HEAD)
        exchange.event(chunk({"content": f"Hello {token[:-3]}"}))
        go_on.wait(30)
        exchange.event(chunk({"content": token[-3:]}, "stop"))
        exchange.event(b"[DONE]")
        exchange.send(b"0\r\n\r\n")

    with rig.new_client() as client:
        with rig.upstream.failing(answer):
            stream = rig.chat(client, stream=True)
            assert text_of([next(stream)]) == "Hello "
        try:
            yield stream, go_on
        finally:
            go_on.set()


def test_what_is_withdrawn_between_a_response_and_its_callback_is_honoured(rig):
    def withdraw(config):
        config["tools"]["policies"]["crm"]["roles"] = ["finance"]
        config["tools"]["policies"]["mail"]["disclose"] = ["EMAIL_ADDRESS"]

    crm, mail = rig.calls_of("crm"), rig.calls_of("mail")
    assert json.loads(rig.callback(mail)["arguments"]) == {"to": MAIL, "card": CARD}
    with reloaded(rig, withdraw):
        for client in each_worker(rig):
            with pytest.raises(openai.PermissionDeniedError):
                rig.callback(crm, client)
            arguments = json.loads(rig.callback(mail, client)["arguments"])
            assert arguments["to"] == MAIL and arguments["card"].startswith("CREDIT_CARD_")
    assert rig.crm.received == []


def test_a_reload_changes_keys_and_lets_streams_and_running_tools_finish(rig):
    def rotate(config):
        config["callers"]["api_keys"][0]["key"] = f"new-{KEYS['caller']}"
        config["limits"]["texts"] = 1

    calls, done = rig.calls_of("crm"), threading.Event()
    rig.crm.received.clear()
    with (
        held_stream(rig) as (stream, go_on),
        rig.crm.failing(lambda exchange: done.wait(30) and exchange.reply(b"done")),
        ThreadPoolExecutor(1) as pool,
    ):
        running = pool.submit(rig.callback, calls)
        until(lambda: rig.crm.received)
        with reloaded(rig, rotate):
            for client in each_worker(rig):
                with pytest.raises(openai.AuthenticationError):
                    rig.chat(client)
                assert MAIL in rig.chat(client.with_options(api_key=f"new-{KEYS['caller']}")).to_json()
        go_on.set()
        done.set()
        assert (text_of(stream), running.result()["message"]["content"]) == (MAIL, "done")
    assert "Changes to `limits` take a restart" in rig.proxy.output()


def test_an_invalid_file_leaves_the_old_policy_in_force(rig):
    unknown_type = copy.deepcopy(rig.config)
    unknown_type["tools"]["policies"] = {"mail": {"disclose": ["SHOE_SIZE"]}}
    for spoil in (
        lambda: rig.proxy.config_path.write_text(f"callers: [{KEYS['caller']}\n"),
        lambda: rig.proxy.write_config(unknown_type),
        lambda: rig.proxy.write_config({"upstream": rig.config["upstream"]}),
        rig.proxy.config_path.unlink,
    ):
        spoil()
        hang_up(rig, "was not reloaded", 1)
    for client in each_worker(rig):
        assert CARD in rig.callback(rig.calls_of("mail", client), client)["arguments"]
    rig.proxy.write_config(rig.config)


def test_counts_are_right_across_workers_and_after_one_is_killed(rig):
    if rig.count == 1:
        pytest.skip("nothing restarts the only process")

    def metric(name):
        return metrics_of(rig.proxy.address).get(name, 0)

    rig.assert_clean()
    before, lines = metric(CHATS), len(rig.proxy.audit())
    for client in each_worker(rig):
        for _ in range(3):
            rig.chat(client)
    until(lambda: len(rig.proxy.audit()) == lines + 6)
    assert [metric(CHATS) for _ in each_worker(rig)] == [before + 6] * 2

    victim = serving(rig)[0]
    with reloaded(rig, lambda config: config["tools"]["policies"]["mail"].pop("disclose")):
        with contextlib.ExitStack() as held:
            lost, (kept, go_on) = [held.enter_context(held_stream(rig)) for _ in each_worker(rig)]
            assert metric("coatcheck_open_sessions") == 2
            rig.proxy.config_path.write_text("broken: [")
            os.kill(victim, signal.SIGKILL)
            with pytest.raises(openai.APIConnectionError):
                text_of(lost[0])
            until(lambda: victim not in serving(rig) and len(serving(rig)) == 2)
            assert metric("coatcheck_open_sessions") == 1
            go_on.set()
            assert text_of(kept) == MAIL
        until(lambda: metric(CHATS) == before + 7)
        # The new worker has the policy in force: neither the first one, nor what the file holds now.
        for client in each_worker(rig):
            assert MAIL not in rig.callback(rig.calls_of("mail", client), client)["arguments"]
    rig.assert_clean()


def test_sigterm_lets_streams_finish_and_cuts_the_rest_with_an_error(rig):
    with held_stream(rig) as (quick, go_on), held_stream(rig) as (slow, _), ThreadPoolExecutor(1) as pool:
        rig.upstream.received.clear()
        with rig.upstream.failing(faulty.stall), rig.new_client() as client:
            plain = pool.submit(rig.chat, client)
            until(lambda: rig.upstream.received)
            rig.proxy.signal(signal.SIGTERM)
            until(rig.refuses_connections)
            go_on.set()
            assert text_of(quick) == MAIL
            with pytest.raises(openai.APIError) as cut:
                next(slow)
            assert cut.value.code == plain.exception().code == "shutting_down"
    assert plain.exception().status_code == 503
    assert rig.proxy.wait() == 0
    assert [line["code"] for line in rig.proxy.audit()[-3:]] == [None, "shutting_down", "shutting_down"]
    assert "Traceback" not in rig.proxy.output() and "CancelledError" not in rig.proxy.output()


def test_replaced_executors_are_closed(start, upstream, model):
    upstream.tools["crm"] = lambda: "done"
    client = start({"tools": {"policies": {"crm": {"executor": {"url": upstream.tool_url("crm")}}}}})
    runtime, port = client.proxy.app.state.runtime, int(upstream.address.rpartition(":")[2])

    def connections():
        return sum(c.raddr[1:] == (port,) for c in psutil.Process().net_connections())

    # An observer is called on the server's loop, as the signal's handler is.
    runtime.observer = lambda event: (
        getattr(event, "stage", "") == "execute" and runtime.enforce(runtime.next_policy(runtime.settings))
    )
    before = connections()
    for _ in range(5):
        model.then(ToolCall("crm"))
        reply = client.chat.completions.create(model="m", messages=user("hi"), tools=[tool("crm")])
        body = {"tool_calls": reply.choices[0].message.to_dict()["tool_calls"]}
        policy = runtime.profile
        assert (
            client.post("/tool-calls/execute", body=body, cast_to=object)["results"][0]["status"]
            == "executed"
        )
        assert runtime.profile is not policy
    until(lambda: connections() <= before + 1)


def test_several_workers_stop_with_one_message_when_a_setting_is_wrong(tmp_path, upstream):
    config = {
        "server": {"workers": 2, "port": 0},
        "upstream": {"base_url": upstream.base_url},
        "privacy": {"key": KEYS["privacy"]},
        "analysis": {"providers": {"patterns": {"kind": "patterns"}}},
        "vault": {"url": "ftp://127.0.0.1"},
    }
    (path := tmp_path / "wrong.yaml").write_text(json.dumps(config))
    command = [sys.executable, "-m", "coatcheck_proxy", "serve", "--config", path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "vault.url" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the cores as only Linux can")
def test_threads_follow_the_cpu_limit_with_default_detection(upstream):
    upstream.override = whole(completion({"content": "ok"}))
    cores = os.sched_getaffinity(0)
    with contextlib.ExitStack() as stack:
        os.sched_setaffinity(0, {min(cores)})
        try:
            proxy = stack.enter_context(ProxyProcess({"upstream": {"base_url": upstream.base_url}}))
        finally:
            os.sched_setaffinity(0, cores)
        client = stack.enter_context(openai.OpenAI(base_url=proxy.base_url, api_key="k"))
        client.chat.completions.create(model="m", messages=user("Hello"))
        before = psutil.Process(proxy.pid).num_threads()
        texts = [f"Note {n} is for Ottoline Vask. " * (500 if n % 4 == 0 else 5) for n in range(16)]
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda text: client.chat.completions.create(model="m", messages=user(text)), texts))
        assert psutil.Process(proxy.pid).num_threads() == before + 1, "only the second lane's is new"
