import runpy
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from coatcheck import CoatcheckError
from coatcheck.testing import ToolCall
from coatcheck_proxy.asgi.browsers import BrowserCheck
from coatcheck_proxy.settings import load_settings

ROOT = Path(__file__).parents[2]
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_bytes())["services"]


def manifests(name):
    return {
        item["kind"]: item
        for item in yaml.safe_load_all((ROOT / f"deploy/kubernetes/{name}.yaml").read_bytes())
    }


def pod_of(name):
    found = manifests(name)
    return (found.get("Deployment") or found["Job"])["spec"]["template"]["spec"]


@pytest.fixture
def settings_of(variables, tmp_path):
    def settings_of(name):
        (path := tmp_path / "c.yaml").write_text(manifests(name)["ConfigMap"]["data"]["coatcheck.yaml"])
        return load_settings(path)

    return settings_of


def test_the_example_application_gets_the_address_that_the_model_never_saw(
    start, model, probe, monkeypatch, capsys
):
    model.then(
        ToolCall("send_email", {"to": "{EMAIL_ADDRESS}", "body": "It has shipped."}), "I told {PERSON}."
    )
    client = start(
        yaml.safe_load((ROOT / "deploy/example/coatcheck.yaml").read_bytes()) | {"upstream": {}}, engine=None
    )
    for name, value in COMPOSE["app"]["environment"].items():
        monkeypatch.setenv(name, client.proxy.base_url if name == "OPENAI_BASE_URL" else value)
    monkeypatch.setattr(sys, "argv", ["app.py"])
    runpy.run_path(str(ROOT / "deploy/example/app.py"), run_name="__main__")
    out = capsys.readouterr().out
    assert (
        "Would send to marisol@fernpost.example: It has shipped." in out and "I told Marisol Okonkwo." in out
    )
    probe.assert_model_never_saw("Okonkwo", "marisol@fernpost.example")


def test_the_health_check_passes_only_while_the_proxy_answers(start):
    def health(port, *path):
        command = [sys.executable, ROOT / "deploy/image/health.py", *path]
        return subprocess.run(
            command, env={"COATCHECK_SERVER__PORT": str(port)}, capture_output=True
        ).returncode

    port = start({"server": {"allowed_hosts": ["coatcheck"]}}).base_url.port
    assert (health(port), health(port, "/readyz"), health(port, "/other")) == (0, 0, 1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert health(deaf.getsockname()[1]) == 1


def test_the_image_refuses_a_web_pages_own_name():
    server = load_settings(ROOT / "deploy/image/coatcheck.yaml", {"server": {"host": "0.0.0.0"}}).server
    BrowserCheck(server)({"host": "localhost:8787"})
    with pytest.raises(CoatcheckError, match="allowed_hosts"):
        BrowserCheck(server)({"host": "page.example:8787"})


def test_replicas_answer_probes_and_the_service_and_no_other_name(settings_of):
    check = BrowserCheck(settings_of("replicas").server)
    for host in ("10.1.2.3", "coatcheck", "coatcheck.shop.svc.cluster.local"):
        check({"host": f"{host}:8787"})
    with pytest.raises(CoatcheckError, match="allowed_hosts"):
        check({"host": "page.example:8787"})


def test_the_proxy_is_not_killed_while_it_drains(settings_of, variables):
    for name in ("sidecar", "replicas"):
        assert pod_of(name)["terminationGracePeriodSeconds"] > settings_of(name).server.drain_timeout + 5
    drain = load_settings(ROOT / "deploy/example/coatcheck.yaml").server.drain_timeout
    assert int(COMPOSE["coatcheck"]["stop_grace_period"].removesuffix("s")) > drain


@pytest.mark.parametrize("name", ["sidecar", "replicas", "valkey"])
def test_every_pod_is_confined(name):
    pod = pod_of(name)
    assert pod["securityContext"]["runAsNonRoot"] and not pod["automountServiceAccountToken"]
    for container in [*pod.get("initContainers", ()), *pod["containers"]]:
        assert container["securityContext"] == {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        }


def test_compose_publishes_no_port_beyond_loopback():
    for service in COMPOSE.values():
        assert service["read_only"] and all(
            port.startswith("127.0.0.1:") for port in service.get("ports", ())
        )


def test_valkey_never_evicts():
    for arguments in (COMPOSE["valkey"]["command"], pod_of("valkey")["containers"][0]["args"]):
        assert arguments[arguments.index("--maxmemory-policy") + 1] == "noeviction"


def test_the_profiles_point_the_proxy_at_their_services(variables, monkeypatch):
    monkeypatch.setenv("COATCHECK_PRIVACY__KEY", variables["COATCHECK_KEY"])
    for profile in ("valkey", "presidio"):
        lines = (ROOT / f"deploy/compose/{profile}.env").read_text().splitlines()
        values = dict(line.split("=", 1) for line in lines)
        assert [values.pop("COMPOSE_PROFILES")] == COMPOSE[profile]["profiles"]
        for name, value in values.items():
            assert name in COMPOSE["coatcheck"]["environment"]
            monkeypatch.setenv(name, value.strip("'"))
    settings = load_settings(ROOT / "deploy/example/coatcheck.yaml")
    assert settings.vault.url.get_secret_value() == "redis://valkey:6379/0"
    assert list(settings.analysis.providers) == ["patterns", "tagger", "presidio"]
