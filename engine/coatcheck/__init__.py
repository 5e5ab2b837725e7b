"""Swap personal data for tokens, and tokens back for the originals."""

from coatcheck.analyzers.base import Analyzer
from coatcheck.detection.analysis import Analysis
from coatcheck.detection.provider import Provider
from coatcheck.engine import Engine, default_providers
from coatcheck.errors import (
    AnalyzerError,
    BlockedError,
    CoatcheckError,
    ConfigurationError,
    DoesNotFitError,
    InspectorError,
    InvalidInputError,
    LimitError,
    SessionClosedError,
    ToolDeniedError,
)
from coatcheck.limits import Limits
from coatcheck.note import NOTE
from coatcheck.output import OutputPolicy
from coatcheck.schemas.admitting import admit_tokens
from coatcheck.session import Session
from coatcheck.spans import Evidence, Passage, Span
from coatcheck.tools import Caller, ToolGate, ToolPolicy

__all__ = [
    "NOTE",
    "Analysis",
    "Analyzer",
    "AnalyzerError",
    "BlockedError",
    "Caller",
    "CoatcheckError",
    "ConfigurationError",
    "DoesNotFitError",
    "Engine",
    "Evidence",
    "InspectorError",
    "InvalidInputError",
    "LimitError",
    "Limits",
    "OutputPolicy",
    "Passage",
    "Provider",
    "Session",
    "SessionClosedError",
    "Span",
    "ToolDeniedError",
    "ToolGate",
    "ToolPolicy",
    "admit_tokens",
    "default_providers",
]
