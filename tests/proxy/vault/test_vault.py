import asyncio
import logging

import pytest

from coatcheck.errors import CoatcheckError, ConfigurationError, LimitError
from coatcheck_proxy.settings.vault import VaultSettings
from coatcheck_proxy.vault import Vault, open_vault
from coatcheck_proxy.vault.memory import MemoryStore
from coatcheck_proxy.vault.sealing import Envelope
from tests.support.redis import RedisServer

KEY = b"0123456789abcdef" * 2

# Written by format version 1. Never regenerate it: stored data must open in every later release.
SAMPLE_ADDRESS = "coatcheck:a72587b25446c94386c1dfae166ca95efeec28af"
SAMPLE = bytes.fromhex(
    "01aab1e2067eb7a111b99eb6671afb37edc6bc3af1b2d8f087f704f6eac05875c5130839f56946dcd50da4ebe60e1e38a798"
)


@pytest.fixture
def redis():
    with RedisServer() as server:
        yield server


@pytest.fixture
async def vault_at():
    vaults = []

    def make(url=None, **settings):
        vaults.append(open_vault(VaultSettings(url=url, **settings), KEY))
        return vaults[-1]

    yield make
    for vault in vaults:
        await vault.close()


@pytest.fixture(params=["memory", "redis"])
def vault(request, vault_at):
    url = request.getfixturevalue("redis").url if request.param == "redis" else None
    return vault_at(url, max_entry_bytes=10_000)


async def unavailable(operation):
    with pytest.raises(CoatcheckError) as caught:
        await operation
    assert caught.value.code == "vault_unavailable"
    assert caught.value.__context__ is None
    return caught.value.message


async def test_values_come_back_as_they_went_in_until_deleted(vault):
    value = {"name": "Zoë 山田 \ud83d", "numbers": [12345678901234567890123, 1.5], "none": None}
    await vault.put("values", "a", "x", "old", 60)
    await vault.put("values", "a", "x", value, 60)
    await vault.put("values", "a", "y", 0, 60)
    assert await vault.get_many("values", "a", ["y", "missing", "x"]) == [0, None, value]
    assert await vault.get_many("values", "a", []) == []
    await vault.delete("values", "a", "x")
    assert await vault.get("values", "a", "x") is None


async def test_an_entry_belongs_to_one_kind_caller_and_name(vault):
    await vault.put("grant", "ab", "c", "value", 60)
    for place in [("run", "ab", "c"), ("grant", "b", "c"), ("grant", "a", "bc"), ("granta", "b", "c")]:
        assert await vault.get(*place) is None


async def test_one_of_many_concurrent_adds_wins(vault):
    won = await asyncio.gather(*(vault.add("run", "a", "x", n, 60) for n in range(200)))
    assert won.count(True) == 1
    assert await vault.get("run", "a", "x") == won.index(True)


async def test_entries_expire_and_free_their_place(vault):
    await vault.put("run", "a", "x", 1, 0.01)
    await vault.put("run", "a", "renewed", 1, 0.01)
    await vault.put("run", "a", "renewed", 2, 60)
    await asyncio.sleep(0.05)
    assert await vault.get_many("run", "a", ["x", "renewed"]) == [None, 2]
    assert await vault.add("run", "a", "x", 2, 60)


async def test_an_oversized_entry_is_refused(vault):
    with pytest.raises(LimitError, match="max_entry_bytes"):
        await vault.put("values", "a", "x", "v" * 10_000, 60)


async def test_a_list_keeps_every_concurrent_append_and_its_order(vault):
    assert await vault.get_list("turns", "a", "x") == []
    values = [{"name": "Zoë \ud83d"}, [], 0, ""]
    for value in values:
        await vault.append("turns", "a", "x", value, 60)
    await asyncio.gather(*(vault.append("turns", "a", "x", n, 60) for n in range(200)))
    found = await vault.get_list("turns", "a", "x")
    assert (found[:4], sorted(found[4:])) == (values, list(range(200)))
    assert await vault.get_list("turns", "b", "x") == []


async def test_a_list_stands_beside_the_entry_of_the_same_name(vault):
    await vault.put("turns", "a", "x", "entry", 60)
    await vault.append("turns", "a", "x", "item", 60)
    assert (await vault.get("turns", "a", "x"), await vault.get_list("turns", "a", "x")) == (
        "entry",
        ["item"],
    )


async def test_each_append_sets_the_lists_expiry_anew(vault):
    await vault.append("turns", "a", "x", 1, 60)
    await vault.append("turns", "a", "x", 2, 0.01)
    await asyncio.sleep(0.05)
    assert await vault.get_list("turns", "a", "x") == []


async def test_a_list_that_would_outgrow_an_entry_is_refused_and_stays_whole(vault):
    await vault.append("turns", "a", "x", "v" * 6000, 60)
    with pytest.raises(LimitError, match="max_entry_bytes"):
        await vault.append("turns", "a", "x", "w" * 6000, 60)
    assert await vault.get_list("turns", "a", "x") == ["v" * 6000]


async def test_a_version_1_entry_opens():
    store = MemoryStore(10_000)
    await store.write(SAMPLE_ADDRESS, SAMPLE, 60, caller="key:app", replace=True, pinned=True)
    assert await Vault(store, KEY, 1000).get("grant", "key:app", "call_0") == {"name": "Zoë", "n": 1}


def test_a_changed_cut_or_moved_entry_does_not_open():
    slot = Envelope(KEY, "grant", "key:app", "call_0")
    for at in range(len(SAMPLE)):
        assert slot.open(SAMPLE[:at]) is None
        assert slot.open(SAMPLE[:at] + bytes([SAMPLE[at] ^ 1]) + SAMPLE[at + 1 :]) is None
    assert Envelope(KEY, "grant", "key:other", "call_0").open(SAMPLE) is None
    assert Envelope(b"another key", "grant", "key:app", "call_0").open(SAMPLE) is None


async def test_a_full_memory_vault_drops_its_oldest_values_but_no_grant_or_run(vault_at):
    vault = vault_at(max_bytes=20_000)
    await vault.put("grant", "a", "x", "g", 60)
    await vault.add("run", "a", "x", "r", 60)
    names = [str(n) for n in range(500)]
    for name in names:
        await vault.put("values", "a", name, "v" * 1000, 60)
    kept = [value is not None for value in await vault.get_many("values", "a", names)]
    assert kept == sorted(kept)
    assert 10 <= sum(kept) < 20
    assert (await vault.get("grant", "a", "x"), await vault.get("run", "a", "x")) == ("g", "r")


async def test_a_memory_vault_full_of_runs_refuses_without_loss_until_they_expire():
    now = 0
    vault = Vault(MemoryStore(10_000, lambda: now), KEY, 10_000)
    await vault.put("values", "a", "small", 1, 60)
    await vault.put("run", "a", "x", "r" * 6000, 10)
    await vault.put("run", "a", "x", "s" * 6000, 10)
    assert "vault.max_bytes" in await unavailable(vault.add("run", "a", "y", "r" * 6000, 10))
    await unavailable(vault.put("run", "a", "x", "t" * 9900, 10))
    assert await vault.get("run", "a", "x") == "s" * 6000
    assert await vault.get("values", "a", "small") == 1
    now = 10
    assert await vault.add("run", "a", "y", "r" * 6000, 10)


async def test_replicas_share_entries_and_redis_holds_nothing_readable(redis, vault_at):
    await vault_at(redis.url).put("grant", "key:support", "call_0", "ilse.varga@fernpost.example", 60)
    assert await vault_at(redis.url).get("grant", "key:support", "call_0") == "ilse.varga@fernpost.example"
    ((address, entry),) = redis.dump().items()
    assert not any(word in address + entry for word in (b"grant", b"support", b"call_0", b"fernpost"))


async def test_an_entry_that_does_not_open_is_absent_but_keeps_its_place(redis, vault_at):
    vault = vault_at(redis.url)
    with redis.client() as client:
        client.set(Envelope(KEY, "run", "a", "x").address, b"\x02from a later release")
    assert await vault.get("run", "a", "x") is None
    assert not await vault.add("run", "a", "x", 1, 60)


async def test_the_vault_starts_without_redis_and_recovers_when_it_returns(redis, vault_at, caplog):
    caplog.set_level(logging.DEBUG)
    redis.stop()
    vault = vault_at(redis.url)
    message = await unavailable(vault.ping())
    assert str(redis.port) not in message
    redis.start()
    await asyncio.gather(*(vault.put("values", "a", str(n), n, 60) for n in range(10)))
    redis.stop()
    await asyncio.to_thread(redis.start)
    assert all(await asyncio.gather(*(vault.add("run", "a", str(n), n, 60) for n in range(10))))
    assert redis.password not in message + caplog.text


async def test_a_slow_redis_times_out_and_its_late_answer_goes_to_nobody(redis, vault_at):
    vault = vault_at(redis.url, timeout=0.5)
    await vault.put("values", "a", "x", 1, 60)
    await vault.put("values", "a", "y", 2, 60)
    redis.freeze()
    assert "vault.timeout" in await unavailable(vault.get("values", "a", "x"))
    redis.thaw()
    assert await vault.get("values", "a", "y") == 2


async def test_a_full_redis_and_a_wrong_password_are_named(vault_at):
    with RedisServer("--maxmemory", "1") as redis:
        assert "memory" in await unavailable(vault_at(redis.url).put("values", "a", "x", 1, 60))
        assert "memory" in await unavailable(vault_at(redis.url).append("turns", "a", "x", 1, 60))
        assert "credentials" in await unavailable(vault_at(redis.url.replace("made-up", "wrong")).ping())


@pytest.mark.parametrize(
    "url", ["http://:hunter2@127.0.0.1", "redis://:hunter2@127.0.0.1:port", "redis://127.0.0.1?hunter2=1"]
)
def test_a_malformed_url_stops_start_up_without_being_shown(url):
    with pytest.raises(ConfigurationError, match=r"vault\.url") as caught:
        open_vault(VaultSettings(url=url), KEY)
    assert "hunter2" not in str(caught.value)
