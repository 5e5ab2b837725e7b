from contextlib import ExitStack

import pytest
from anthropic import Anthropic


@pytest.fixture
def claude(start):
    """Starts the proxy, and returns Anthropic's client for it."""
    with ExitStack() as running:

        def claude(config=None, *, key="sk-test", **options):
            proxy = start(config, **options).proxy
            client = Anthropic(base_url=proxy.address, api_key=key, max_retries=0, timeout=30)
            client.proxy = proxy
            return running.enter_context(client)

        yield claude


@pytest.fixture(params=[False, True], ids=["plain", "streamed"])
def stream(request):
    return request.param
