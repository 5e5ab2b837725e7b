"""`coatcheck demo`: the real proxy before a scripted model and tools."""

import sys
from typing import Any

import uvicorn

from coatcheck_proxy.app import app_for
from coatcheck_proxy.playground.demo import CALLERS, demo_runtime, demo_settings
from coatcheck_proxy.serving.server import address_of, listen, uvicorn_config
from coatcheck_proxy.telemetry.logs import configure_logging

_WELCOME = """\
Coatcheck is running before a scripted model. Nothing leaves this machine.

  Open   {address}/inspector

  Or call it from any OpenAI client:
  base_url   {address}/v1
  api_key    {keys}

Each request prints an audit line. Ctrl+C stops it.
"""


def run(flags: dict[str, Any]) -> int:
    settings = demo_settings(flags)
    configure_logging(settings.server.log_level)
    with listen(settings.server.host, settings.server.port) as listener:
        app = app_for(demo_runtime(settings), demo=True)
        # "Every address" is not one that a browser can open.
        address = address_of(listener)
        keys = ", ".join(caller["key"] for caller in CALLERS)
        print(_WELCOME.format(address=address, keys=keys), file=sys.stderr)
        uvicorn.Server(uvicorn_config(app, settings)).run([listener])
    return 0
