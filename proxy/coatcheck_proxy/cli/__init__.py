"""The `coatcheck` command."""

import sys
from collections.abc import Sequence

from coatcheck_proxy.serving import hangups


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    if arguments[:1] == ["serve"]:
        hangups.hold_back()  # before the imports, which take a while
    from coatcheck_proxy.cli import commands

    return commands.run(arguments)
