import pytest

from coatcheck import Analysis, Engine, Provider
from coatcheck.analyzers.base import Rank
from coatcheck.analyzers.patterns import Patterns
from coatcheck.entities import DEFAULT_TYPES
from coatcheck_proxy.app import app_for
from coatcheck_proxy.playground.demo import demo_runtime, demo_settings
from coatcheck_proxy.testing.harness import _Server
from tests.support.analyzers import NAME, Words


@pytest.fixture(scope="module")
def demo():
    """The demo, with its cast's names in the tagger's place."""
    cast = dict.fromkeys(("Maria Keller", "Daniel Okafor", "Priya Raman", "Sean O'Brien", NAME), "PERSON")
    providers = [
        Provider("patterns", Patterns(DEFAULT_TYPES)),
        Provider("names", Words(cast, rank=Rank.TAGGER)),
    ]
    settings = demo_settings({})
    with _Server(app_for(demo_runtime(settings, Engine(Analysis(providers))), demo=True), settings) as server:
        yield server


@pytest.fixture
def policy(upstream):
    """An operator's configuration, with a tool of each kind."""
    upstream.tools["lookup"] = lambda **_: "the real tool ran"
    executor = {"url": upstream.tool_url("lookup")}
    return {
        "callers": {
            "api_keys": [
                {"name": "desk", "key": "desk-key", "roles": ["desk"]},
                {"name": "books", "key": "books-key", "roles": ["books"]},
            ]
        },
        "tools": {
            "policies": {
                "lookup": {"disclose": ["PERSON"], "executor": executor},
                "mail": {"roles": ["desk"], "disclose": ["EMAIL_ADDRESS"]},
                "charge": {"roles": ["books"], "disclose": ["CREDIT_CARD"], "restore": "callback"},
                "statement": {"executor": executor, "return_direct": True},
            }
        },
    }
