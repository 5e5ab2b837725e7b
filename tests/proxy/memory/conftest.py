import pytest

from tests.support.analyzers import KEY
from tests.support.redis import RedisServer


@pytest.fixture
def redis():
    with RedisServer() as server:
        yield server


@pytest.fixture(params=["folder", "redis"])
def shared(request, tmp_path):
    """Settings under which every proxy that is started has the same memory."""
    if request.param == "folder":
        return {"vault": {"state_dir": str(tmp_path / "state")}}
    return {"vault": {"url": request.getfixturevalue("redis").url}, "privacy": {"key": KEY}}
