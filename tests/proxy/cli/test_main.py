from importlib.metadata import version

import pytest

from coatcheck_proxy.cli import main
from coatcheck_proxy.cli.commands import FAILED


def test_version_needs_no_command(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"coatcheck {version('coatcheck')}\n"


def test_the_demo_names_a_wrong_port(capsys):
    assert main(["demo", "--port", "70000"]) == FAILED
    assert "command line: server.port" in capsys.readouterr().err
