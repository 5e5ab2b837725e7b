"""The `coatcheck` command with its memory cut out, to measure what that costs."""

import sys
from unittest.mock import patch

from coatcheck_proxy.cli import main
from coatcheck_proxy.memory.recollection import Recollection
from coatcheck_proxy.memory.texts import Texts
from coatcheck_proxy.memory.values import Candidates, Values


async def _nothing(_self: object, **_options: bool) -> None:
    pass


def _ignore(*_: object, **__: object) -> None:
    pass


if __name__ == "__main__":
    with (
        patch.multiple(Recollection, refresh=_nothing, save=_nothing),
        patch.multiple(Values, note=_ignore, candidates=lambda *_: Candidates(set(), set())),
        patch.multiple(Texts, note_sent=_ignore, note_written=_ignore, look_up=lambda *_: []),
    ):
        sys.exit(main())
