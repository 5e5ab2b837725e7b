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
    InspectorError,
    InvalidInputError,
    LimitError,
    SessionClosedError,
    ToolDeniedError,
)
from coatcheck.limits import Limits
from coatcheck.output import OutputPolicy
from coatcheck.session import Session
from coatcheck.spans import Evidence, Passage, Span
from coatcheck.tools import Caller, ToolGate, ToolPolicy

__all__ = [
    "Analysis",
    "Analyzer",
    "AnalyzerError",
    "BlockedError",
    "Caller",
    "CoatcheckError",
    "ConfigurationError",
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
    "default_providers",
]
