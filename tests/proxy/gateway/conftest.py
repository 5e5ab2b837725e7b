import json
import logging

import pytest

from coatcheck.testing import ScriptedModel
from coatcheck_proxy.testing import ModelServer
from tests.support.process import until


@pytest.fixture
def other():
    """A provider besides the default."""
    with ModelServer(ScriptedModel()) as server:
        yield server


@pytest.fixture
def audit(caplog, monkeypatch):
    """Waits for so many lines, and returns the last."""
    caplog.set_level(logging.INFO, "coatcheck.audit")
    monkeypatch.setattr(logging.getLogger("coatcheck.audit"), "propagate", True)

    def lines():
        return [json.loads(r.getMessage()) for r in caplog.records if r.name == "coatcheck.audit"]

    return lambda count: until(lambda: lines()[count - 1 :])[-1]
