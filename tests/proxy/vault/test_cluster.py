"""A real Redis in cluster mode."""

import json
import socket
import subprocess
import sys

import httpx
import pytest

from coatcheck import CoatcheckError
from coatcheck_proxy.settings.vault import VaultSettings
from coatcheck_proxy.vault import open_vault
from tests.support.process import until
from tests.support.redis import RedisServer

KEY = "k" * 32


@pytest.fixture
def cluster():
    # The port for other nodes would be 10,000 higher, which may be no port at all.
    with socket.create_server(("127.0.0.1", 0)) as probe:
        bus = str(probe.getsockname()[1])
    with RedisServer("--cluster-enabled", "yes", "--cluster-port", bus) as server:
        yield server


@pytest.mark.parametrize(("has_slots", "database"), [(True, "/0"), (False, "/0"), (False, "/1")])
async def test_every_operation_names_the_cause(cluster, has_slots, database):
    if has_slots:
        with cluster.client() as client:
            client.execute_command("CLUSTER", "ADDSLOTS", *range(16384))
            until(lambda: b"cluster_state:ok" in client.execute_command("CLUSTER", "INFO"))
    vault = open_vault(VaultSettings(url=cluster.url.removesuffix("/0") + database), KEY.encode())
    place = ("values", "a", "x")
    for operation in (vault.ping(), vault.get(*place), vault.put(*place, 1, 9), vault.append(*place, 1, 9)):
        with pytest.raises(CoatcheckError, match="is a Redis Cluster") as caught:
            await operation
        assert caught.value.code == "vault_cluster_unsupported"
    await vault.close()


def config(cluster):
    return {"privacy": {"key": KEY}, "vault": {"url": cluster.url}}


def test_start_up_refuses_it(cluster, upstream, tmp_path):
    own = {"server": {"port": 0}, "upstream": {"base_url": upstream.base_url}}
    (path := tmp_path / "coatcheck.yaml").write_text(json.dumps(config(cluster) | own))
    command = [sys.executable, "-m", "coatcheck_proxy", "serve", "--config", path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "is a Redis Cluster" in done.stderr and cluster.password not in done.stderr


def test_readiness_names_one_that_comes_up_after_the_proxy(cluster, start):
    cluster.stop()
    url = f"{start(config(cluster)).proxy.address}/readyz"
    assert httpx.get(url, verify=False).json()["vault"] == "vault_unavailable"
    cluster.start()
    assert httpx.get(url, verify=False).json()["vault"] == "vault_cluster_unsupported"


def test_an_application_of_your_own_refuses_it_too(cluster, start):
    with pytest.raises(CoatcheckError, match="is a Redis Cluster"):
        start(config(cluster))
