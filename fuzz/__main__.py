"""Usage: python -m fuzz TARGET [CORPUS_FOLDER] [libFuzzer's options, such as -max_total_time=600]

The targets are streams, documents, layout and tables.
It needs `pip install atheris`. An input that fails is saved as `crash-*`; pass that file to run it again.
"""

import importlib
import logging
import sys

import atheris

if sys.argv[1:2] not in (["streams"], ["documents"], ["layout"], ["tables"]):
    sys.exit(__doc__)

# Tracing the analyzers would spend the time on their branches instead.
_REWRITERS = "text disclosure tokens placing session detection.detector output"
_TRACED = [
    *(f"coatcheck.{name}" for name in _REWRITERS.split()),
    *(f"coatcheck_proxy.{name}" for name in ("pipeline", "wire")),
]
if sys.argv[1] in ("layout", "tables"):
    _TRACED = ["coatcheck"]  # Here the readers and the patterns are the point.
with atheris.instrument_imports(include=_TRACED):
    target = importlib.import_module(f"fuzz.{sys.argv.pop(1)}")

logging.disable(logging.WARNING)
atheris.Setup([sys.argv[0], "-max_len=600", "-len_control=0", "-timeout=30", *sys.argv[1:]], target.check)
atheris.Fuzz()
