from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings
from openai import OpenAI

from coatcheck import Analysis, Engine, default_providers
from coatcheck.testing import ScriptedModel
from coatcheck_proxy.testing import ModelServer, Proxy
from tests.support.analyzers import fixed_names_engine

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def state_home(tmp_path_factory, monkeypatch):
    """No test sees the state folder of whoever runs it, or another test's."""
    home = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("XDG_STATE_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def _default_providers():
    return default_providers()


@pytest.fixture
def default_engine(_default_providers, monkeypatch):
    """Default detection, with the model loaded once for all tests."""
    engine = Engine(Analysis(_default_providers))
    monkeypatch.setattr(engine, "close", lambda: None)
    return engine


@pytest.fixture(scope="session")
def _model_server():
    with ModelServer(ScriptedModel()) as server:
        yield server


@pytest.fixture
def upstream(_model_server):
    _model_server.model = ScriptedModel()
    _model_server.tools, _model_server.requests, _model_server.override = {}, [], None
    return _model_server


@pytest.fixture
def model(upstream):
    return upstream.model


@pytest.fixture
def probe(model):
    return model.probe


@pytest.fixture
def start(upstream, request):
    """Starts the proxy and returns an SDK client for it. `engine=None` builds the one in the configuration."""
    with ExitStack() as running:

        def start(config=None, *, key="sk-test", **options):
            if request.node.get_closest_marker("without_note"):
                config = {**(config or {}), "privacy": {"note": False, **(config or {}).get("privacy", {})}}
            if "engine" not in options:
                options["engine"] = fixed_names_engine()
            proxy = running.enter_context(Proxy(upstream, config, **options))
            client = running.enter_context(
                OpenAI(base_url=proxy.base_url, api_key=key, max_retries=0, timeout=30)
            )
            client.proxy = proxy
            return client

        yield start
