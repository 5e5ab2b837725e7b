import pytest

from coatcheck_proxy.secrecy import CREDENTIAL_HEADERS, may_be_credential, secrets_in_url, without_secrets


@pytest.mark.parametrize("quoted", ["Bearer ab/cd+ef=", "ab/cd+ef=", r"ab\/cd+ef=", "ab%2Fcd%2Bef%3D"])
def test_a_key_is_removed_however_a_server_quotes_it(quoted):
    secrets = ["Bearer ab/cd+ef=\n", "true"]
    assert without_secrets(f"true: {quoted}!", secrets) == "true: [removed]!"
    assert without_secrets(b"\xff " + quoted.encode(), secrets) == b"\xff [removed]"


@pytest.mark.parametrize(
    "quoted", ["http://crm/a?v=1&code=ab%2Fcd+efg", "ab%2Fcd+efg", "ab/cd+efg", "ab/cd efg"]
)
def test_an_address_and_the_values_in_its_query_are_removed(quoted):
    assert (
        without_secrets(f"1 {quoted}", secrets_in_url("http://crm/a?v=1&code=ab%2Fcd+efg")) == "1 [removed]"
    )


def test_known_and_likely_credentials_are_told_from_other_headers():
    assert all(map(may_be_credential, [*CREDENTIAL_HEADERS, "X-Goog-Api-Key"]))
    assert not may_be_credential("openai-project")
