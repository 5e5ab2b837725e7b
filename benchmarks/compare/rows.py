"""The rows of the comparison, and who is in it."""

from typing import NamedTuple

OURS, OURS_PATTERNS = "Coatcheck", "Coatcheck, patterns only"
PRIVAITE, MASKFLOW, LITELLM = "PrivAiTe", "MaskFlow", "LiteLLM + Presidio"
MASKFLOW_PATTERNS = "MaskFlow, patterns only"
PRESIDIO_ALONE, ANALYSIS_ALONE = "Presidio's analyze alone", "Coatcheck's analysis alone"


class League(NamedTuple):
    """Contenders that do the same job, and how many times better ours must be."""

    title: str
    ours: str
    peers: tuple[str, ...]
    factor: float
    rows: tuple[str, ...]


LEAGUES = (
    League(
        "Name detection on",
        OURS,
        (PRIVAITE, MASKFLOW, LITELLM),
        10,
        ("300", "4000", "40000", "turn20", "rate"),
    ),
    League("Patterns only", OURS_PATTERNS, (MASKFLOW_PATTERNS,), 2, ("300", "4000", "40000", "rate")),
)


class Row(NamedTuple):
    label: str
    unit: str
    more_is_better: bool = False


ROWS = {
    "300": Row("Added at 300 characters", " ms"),
    "4000": Row("Added at 4,000 characters", " ms"),
    "40000": Row("Added at 40,000 characters", " ms"),
    "turn20": Row("Added at turn 20", " ms"),
    "rate": Row("Requests at 16 clients", "/s", True),
    "first": Row("Added to the first streamed token", " ms"),
    "burst": Row("Chunks per CPU second, one unpaused stream", "", True),
    "live": Row("Chunks per CPU second, 100 live streams", "", True),
    "streams": Row("Streams open at once", "", True),
    "memory": Row("Resident memory afterwards", " MiB"),
    "ready": Row("Ready after", " s"),
}

Figures = dict[str, dict[str, float]]
"""By row, then by contender."""


def against_best(figures: Figures, row: str, league: League) -> tuple[str, float] | None:
    """The best peer in a row, and how many times better ours is."""
    found = figures.get(row, {})
    peers = [name for name in league.peers if name in found]
    if not peers or league.ours not in found:
        return None
    if ROWS[row].more_is_better:
        best = max(peers, key=found.__getitem__)
        return best, found[league.ours] / found[best]
    best = min(peers, key=found.__getitem__)
    return best, found[best] / found[league.ours]
