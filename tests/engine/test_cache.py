from coatcheck._support.cache import Cache


def test_the_least_recently_used_go_when_the_weights_pass_the_capacity():
    cache = Cache(4)
    cache.put(b"a", 1, 2)
    cache.put(b"b", 2, 2)
    cache.get(b"a")
    cache.put(b"c", 3)
    cache.put(b"too heavy", 4, 5)
    assert [cache.get(key) for key in (b"a", b"b", b"c", b"too heavy")] == [1, None, 3, None]


def test_entries_expire_when_they_are_not_used():
    now = [0]
    cache = Cache(4, ttl=10, clock=lambda: now[0])
    cache.put(b"a", 1)
    for now[0] in (9, 18):
        assert cache.get(b"a") == 1
    now[0] = 28
    assert cache.get(b"a") is None


def test_keys_differ_by_cache_and_by_where_the_parts_end():
    cache = Cache(1)
    keys = {
        cache.key("a", "b", "c"),
        cache.key("ab", "", "c"),
        cache.key("a", "", "bc"),
        Cache(1).key("a", "b", "c"),
    }
    assert len(keys) == 4
