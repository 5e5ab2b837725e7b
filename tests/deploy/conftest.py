import pytest


@pytest.fixture
def variables(monkeypatch):
    """Those that the shipped configurations and the manual use."""
    values = {
        name: name.lower().ljust(32, "x")
        for name in (
            "OPENAI_API_KEY",
            "ANTHROPIC_API_KEY",
            "PEOPLE_KEY",
            "SUPPORT_KEY",
            "BILLING_KEY",
            "APP_KEY",
            "COATCHECK_KEY",
            "VALKEY_PASSWORD",
        )
    } | {"POD_NAMESPACE": "shop"}
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    return values
