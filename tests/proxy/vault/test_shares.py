"""How callers share the memory vault."""

import random
import tracemalloc

import pytest

from coatcheck_proxy.vault import VaultUnavailableError
from coatcheck_proxy.vault.memory import MemoryStore

SIZE = 1_000_000
# With its overhead, an entry takes a thousandth of the vault.
DATA = b"v" * 600


async def write(store, caller, count, *, pinned=False):
    """Writes until it is refused, and gives the addresses."""
    addresses = []
    for number in range(count):
        address = f"{caller} {pinned} {number}"
        try:
            await store.write(address, DATA, 60, caller=caller, replace=True, pinned=pinned)
        except VaultUnavailableError:
            break
        addresses.append(address)
    return addresses


async def held(store, addresses):
    return sum(entry is not None for entry in await store.read(addresses))


@pytest.mark.parametrize(("pinned", "most"), [(False, 1000), (True, 900)])
async def test_a_lone_caller_may_use_nearly_all_and_leaves_room_for_the_next(pinned, most):
    store = MemoryStore(SIZE)
    assert await held(store, await write(store, "a", 2000, pinned=pinned)) == most
    later = await write(store, "b", 50, pinned=True) + await write(store, "c", 40)
    assert await held(store, later) == 90


@pytest.mark.parametrize("pinned", [False, True])
@pytest.mark.parametrize("modest", [1, 100, 450])
async def test_a_caller_who_fills_it_evicts_nothing_of_one_who_holds_less(pinned, modest):
    store = MemoryStore(SIZE)
    addresses = await write(store, "modest", modest)
    await write(store, "greedy", 3000, pinned=pinned)
    await write(store, "greedy", 3000)
    assert await held(store, addresses) == modest


@pytest.mark.parametrize("pinned", [False, True])
async def test_two_callers_who_fill_it_end_with_half_each(pinned):
    store = MemoryStore(SIZE)
    first, second = await write(store, "a", 2000), await write(store, "b", 2000, pinned=pinned)
    assert (await held(store, first), await held(store, second)) == (500, 500)
    assert await held(store, first[-500:]) == 500


async def test_idle_callers_make_way_for_a_busy_one_oldest_first():
    store = MemoryStore(SIZE)
    idle = [address for number in range(1000) for address in await write(store, f"idle {number}", 1)]
    busy = await write(store, "busy", 10) + await write(store, "busy", 5, pinned=True)
    assert (await held(store, busy), await held(store, idle[:15]), await held(store, idle)) == (15, 0, 985)


async def test_memory_stays_level_with_ever_more_callers():
    store = MemoryStore(SIZE // 10)
    tracemalloc.start()
    try:
        for number in range(10_000):
            await write(store, f"caller {number}", 1)
        used, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert used < 2 * SIZE // 10


async def test_any_traffic_keeps_the_size_and_pinned_entries_and_a_refusal_changes_nothing():
    rng, now = random.Random(1), 0
    store = MemoryStore(30_000, lambda: now)
    addresses = [f"{caller}{number}" for caller in "abcde" for number in range(12)]
    promised, refusals = {}, 0
    for _ in range(5000):
        now += rng.random()
        address = rng.choice(addresses)
        data, ttl, pinned = (
            rng.randbytes(rng.choice([1, 500, 2000, 9000])),
            rng.randint(1, 99),
            rng.random() < 0.4,
        )
        before = await store.read(addresses)
        try:
            await store.write(address, data, ttl, caller=address[0], replace=True, pinned=pinned)
        except VaultUnavailableError:
            refusals += 1
            assert await store.read(addresses) == before
            continue
        promised[address] = (data, now + ttl if pinned else now)
        after = dict(zip(addresses, await store.read(addresses), strict=True))
        assert sum(len(entry) + 400 for entry in after.values() if entry) <= 30_000
        assert all(after[at] == value for at, (value, until) in promised.items() if until >= now)
    assert 0 < refusals < 4000
