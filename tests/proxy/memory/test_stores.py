"""Where the memory lies, what it holds, and what happens when that fails."""

import asyncio
import json
import os
import resource
import shutil
import sqlite3
import stat
from contextlib import closing

import openai
import pytest
from openai import OpenAI

from coatcheck import ConfigurationError
from coatcheck_proxy.assembly import marks
from coatcheck_proxy.memory.entries import Entry
from coatcheck_proxy.memory.hashing import Hasher
from coatcheck_proxy.memory.journal import Journal
from coatcheck_proxy.memory.store import Memory
from coatcheck_proxy.settings.vault import VaultSettings
from tests.support.analyzers import KEY, MAIL, NAME
from tests.support.loop import ask
from tests.support.process import ProxyProcess, metrics_of, until
from tests.support.replies import chunk, code_is, completion, streamed, user, whole

LABELLED, BARE = user("account number: 88231907"), user("see 88231907")
PATTERNS = {"analysis": {"providers": {"patterns": {"kind": "patterns"}}}}


@pytest.fixture(autouse=True)
def echo(upstream):
    upstream.override = whole(completion({"content": "{ACCOUNT_NUMBER}"}))


@pytest.fixture
def process(upstream, state_home):
    """The real command, with nothing configured about its memory."""

    def process(**config):
        config |= {"upstream": {"base_url": upstream.base_url}, **PATTERNS}
        return ProxyProcess(config, env={"XDG_STATE_HOME": str(state_home)})

    return process


def client_of(proxy):
    return OpenAI(base_url=proxy.base_url, api_key="sk-test", max_retries=0)


def trouble(address, cause):
    return metrics_of(address).get(f'coatcheck_memory_trouble_total{{cause="{cause}"}}', 0)


def test_by_default_it_outlasts_a_process_that_is_killed_in_mid_stream(process, upstream, probe, state_home):
    with process() as first, process() as beside:
        upstream.override = streamed([chunk({"content": "{ACCOUNT_NUMBER} "}), lambda: asyncio.sleep(5)])
        stream = client_of(first).chat.completions.create(model="m", messages=LABELLED, stream=True)
        assert next(stream).choices[0].delta.content == "88231907 "
        first.kill()
        upstream.override = whole(completion({"content": "{ACCOUNT_NUMBER}"}))
        assert ask(client_of(beside), BARE)["content"] == "88231907"
    with process() as later:
        ask(client_of(later), LABELLED)
        assert ask(client_of(later), user("and 88231907"))["content"] == "88231907"
        with pytest.raises(openai.BadRequestError, match=r"privacy\.key"):
            client_of(later).embeddings.create(model="m", input=MAIL)
    probe.assert_model_never_saw("88231907")
    assert probe.model_requests[0]["messages"] == probe.model_requests[2]["messages"]
    files = [state_home / "coatcheck", *(state_home / "coatcheck").iterdir()]
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in files} == {0}


def test_a_full_disk_is_reported_and_the_process_goes_on_remembering(process):
    with process() as proxy:
        # Its log is far shorter than this, and the database's is not.
        resource.prlimit(proxy.pid, resource.RLIMIT_FSIZE, (6000, 6000))
        ask(client_of(proxy), LABELLED)
        assert ask(client_of(proxy), BARE)["content"] == "88231907"
        assert trouble(proxy.address, "not_stored") > 0
    assert "Cannot write to" in proxy.output() and "memory.sqlite3" in proxy.output()


def test_it_starts_where_the_folder_cannot_be_written_and_says_so(start, tmp_path, caplog):
    (tmp_path / "file").touch()
    client = start({"vault": {"state_dir": str(tmp_path / "file" / "state")}})
    assert "in this process only" in caplog.text
    ask(client, LABELLED)
    assert ask(client, BARE)["content"] == "88231907"


def test_the_test_harness_and_state_dir_false_leave_no_state(start, process, state_home):
    ask(start(), LABELLED)
    with process(vault={"state_dir": False}) as proxy:
        ask(client_of(proxy), LABELLED)
    assert list(state_home.iterdir()) == []


@pytest.mark.parametrize("name", ["memory.sqlite3", "key"])
def test_a_damaged_store_stops_start_up_and_is_named(start, tmp_path, name):
    (tmp_path / name).write_bytes(b"not what it should be" * 100)
    with pytest.raises(ConfigurationError, match=f"{tmp_path / name} is damaged"):
        start({"vault": {"state_dir": str(tmp_path)}})


def test_a_store_that_is_damaged_while_serving_stops_requests(start, tmp_path, probe):
    client = start({"vault": {"state_dir": str(tmp_path)}})
    with closing(sqlite3.connect(tmp_path / "memory.sqlite3")) as database:
        database.execute("DROP TABLE entries")
    with pytest.raises(
        openai.InternalServerError, match=r"memory\.sqlite3", check=code_is("vault_unavailable")
    ):
        ask(client, BARE)
    probe.assert_model_not_called()


def test_a_store_of_a_later_version_is_refused(start, tmp_path):
    with closing(sqlite3.connect(tmp_path / "memory.sqlite3")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(ConfigurationError, match="later Coatcheck"):
        start({"vault": {"state_dir": str(tmp_path)}})


def test_neither_the_folder_nor_redis_holds_a_readable_value(start, tmp_path, redis):
    for vault in ({"state_dir": str(tmp_path)}, {"url": redis.url}):
        ask(start({"vault": vault, "privacy": {"key": KEY}}), user(f"{NAME} {MAIL} account number: 88231907"))
    stored = [b"".join(path.read_bytes() for path in tmp_path.iterdir()), repr(redis.journals()).encode()]
    assert b"ACCOUNT_NUMBER" in stored[0] and len(redis.journals()) == 2
    for value in ("Marisol", "marisol", "fernpost", "88231907"):
        assert not any(value.encode(code) in data for data in stored for code in ("utf-8", "utf-16-le"))


def test_while_redis_is_down_a_worker_uses_its_own_copy_and_shares_it_later(start, redis):
    config = {"vault": {"url": redis.url}, "privacy": {"key": KEY}}
    first, second = start(config), start(config)
    redis.stop()
    ask(first, LABELLED)
    assert ask(first, BARE)["content"] == "88231907"
    assert trouble(first.proxy.address, "not_shared") > 0
    redis.start()
    ask(first, LABELLED)
    assert ask(second, user("and 88231907"))["content"] == "88231907"


def test_after_redis_has_lost_its_data_a_value_that_is_seen_again_is_shared_again(start, redis):
    config = {"vault": {"url": redis.url}, "privacy": {"key": KEY}}
    first = start(config)
    ask(first, LABELLED)
    with redis.client() as client:
        client.flushall()
    ask(first, BARE)
    assert ask(start(config), user("and 88231907"))["content"] == "88231907"


@pytest.mark.parametrize("lost", ["key", "memory.sqlite3"])
def test_a_lost_key_or_memory_is_reported(start, tmp_path, caplog, lost):
    old, new = tmp_path / "old", tmp_path / "new"
    ask(start({"vault": {"state_dir": str(old)}}), LABELLED)
    assert "forgotten" not in caplog.text
    shutil.copytree(old, new, ignore=shutil.ignore_patterns(f"{lost}*"))
    for path in new.iterdir():
        os.utime(path, (1, 1))
    start({"vault": {"state_dir": str(new)}})
    assert f"{new / lost} is missing" in caplog.text


def test_redis_is_asked_once_before_the_model_is_called(start, upstream, redis, monkeypatch):
    client, calls, call = start({"vault": {"url": redis.url}, "privacy": {"key": KEY}}), [], Journal._call
    ask(client, LABELLED)
    monkeypatch.setattr(
        Journal, "_call", lambda self, commands: calls.append(commands[0][0]) or call(self, commands)
    )
    upstream.override = lambda request: calls.append("model") or whole(completion({"content": "ok"}))(request)
    ask(client, BARE)
    assert calls == ["HGET", "model", "XADD"]


def test_a_full_share_loses_its_oldest_values_and_says_so(start, upstream, caplog):
    client = start({"vault": {"memory_entries": 50}})
    upstream.override = whole(completion({"content": "ok"}))
    for n in range(60):
        ask(client, user(f"u{n}@noise.example"))
    until(lambda: trouble(client.proxy.address, "evicted") >= 9)
    assert "vault.memory_entries" in caplog.text


async def test_very_many_callers_stay_within_a_bound_at_the_cost_of_the_largest():
    memory = Memory(KEY.encode(), VaultSettings(memory_entries=100))

    async def fill(caller, count):
        entries = [Entry(hash((caller, n)), 1, 9, "PII", 2e9) for n in range(count)]
        await memory.add(Hasher(memory.key, caller).shares, entries)
        return [entry.key for entry in entries]

    small = await fill("small", 5)
    large = [key for n in range(30) for key in await fill(str(n), 100)]
    await asyncio.to_thread(until, lambda: len(memory.get(large)) <= 1000)
    assert len(memory.get(small)) == 5 and 500 < len(memory.get(large)) <= 1000
    await memory.close()


VERSION_1 = [
    (-6948163182300962278, 2287825070576709757, 0, 0, '["4f53cda1",[]]'),
    (-6948163182300962278, -5178757798227124721, 0, 0, '["4f53cda1",[]]'),
    (-6948163182300962278, -4694489506622645514, 0, 0, '["4f53cda1",[[30,38,"ACCOUNT_NUMBER",0,false]]]'),
    (-6948163182300962278, 8401322758330845300, 0, 0, '["4f53cda1",[[30,38,"ACCOUNT_NUMBER",0,false]]]'),
    (
        -6948163182300962278,
        7491536902595737359,
        0,
        0,
        '["4f53cda1",[[7,15,"ACCOUNT_NUMBER",0,false,"ACCOUNT_NUMBER_0aclxra1"]]]',
    ),
    (131704761026059994, -1709918169451723883, -5249647093076299521, 8, "ACCOUNT_NUMBER"),
    (131704761026059994, -8077411039071701798, -1402609344418731620, 12, "SECRET"),
    (131704761026059994, 2159015220806515131, -1402609344418731620, 20, "SECRET"),
    (131704761026059994, 1800904220427238440, 837416307179628767, 12, "SECRET"),
    (131704761026059994, -211418196972204119, -6401202969255553954, 4, "SECRET"),
    (131704761026059994, 8297470807571174011, -7303752632535923780, 12, "SECRET"),
]


def test_version_1_of_the_memory_opens(start, tmp_path, upstream, probe, monkeypatch):
    """These rows are what version 1 wrote for two exchanges. They must keep their meaning."""
    fingerprint = marks._digest
    # The mock's port differs from run to run.
    monkeypatch.setattr(
        marks,
        "_digest",
        lambda s: fingerprint(json.loads(json.dumps(s, default=str).replace(upstream.base_url, "U"))),
    )
    config = {"vault": {"state_dir": str(tmp_path), "memory_ttl": 1e12}, "privacy": {"key": KEY}}
    client = start(config)
    with closing(sqlite3.connect(tmp_path / "memory.sqlite3")) as database, database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        database.executemany("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, 1798761600)", VERSION_1)
    ask(client, user("88231907 and 4821 near Q2mVw7Lp4sTy93B"))
    history = [
        *user("see 55120934, account number: 88231907"),
        {"role": "assistant", "content": "Noted, 88231907."},
    ]
    ask(client, [*history, *user("account number: 55120934")])
    probe.assert_model_never_saw("88231907", " 4821", "Q2mVw7")
    assert probe.model_requests[1]["messages"][-3]["content"].startswith("see 55120934")
