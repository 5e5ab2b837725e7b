"""Audit lines go to standard output, and everything else to standard error."""

import logging
import sys
import traceback

# Loggers whose messages are known to quote nothing from a request.
_TRUSTED = ("coatcheck", "uvicorn")


def without_message(error: BaseException) -> str:
    """An exception's message may quote a value, so a log gets only its type and place."""
    return f"{type(error).__name__}:\n{''.join(traceback.format_tb(error.__traceback__)).rstrip()}"


class _Discreet(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if record.name.partition(".")[0] in _TRUSTED:
            text = record.getMessage().rstrip()
        else:
            text = f"{record.name} logged at {record.filename}:{record.lineno}; its words may hold a value."
        if record.exc_info and record.exc_info[1]:
            text += f" {without_message(record.exc_info[1])}"
        return f"{record.levelname}: {text}"


def configure_logging(level: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Discreet())
    # Only our own loggers follow the level: libraries log bodies and headers when they debug.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("coatcheck").setLevel(level.upper())
    audit = logging.getLogger("coatcheck.audit")
    audit.handlers = [logging.StreamHandler(sys.stdout)]
    audit.propagate = False
