"""Ways to reach a provider: Azure, extra headers, a private CA and an outbound proxy."""

import base64
import datetime
import ipaddress
import select
import socket
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import openai
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from openai import AzureOpenAI, OpenAI

from coatcheck import ConfigurationError
from coatcheck_proxy.serving.server import check_tls
from coatcheck_proxy.settings.server import ServerSettings
from coatcheck_proxy.testing import Proxy
from tests.support.analyzers import KEY, MAIL, fixed_names_engine
from tests.support.replies import completion, text_of, user
from tests.support.stub_server import Reply, StubServer

# The SDK marks the older Completions so.
pytestmark = pytest.mark.filterwarnings("ignore:deprecated:DeprecationWarning")

CALLERS = {"api_keys": [{"name": "app", "key": "sk-test"}]}
DATED = "2025-04-01-preview"


def use_every_api(client, model):
    model.then(*["To {EMAIL_ADDRESS}"] * 3)
    assert (
        client.chat.completions.create(model="gpt", messages=user(MAIL)).choices[0].message.content
        == f"To {MAIL}"
    )
    assert client.completions.create(model="gpt", prompt=MAIL).choices[0].text == f"To {MAIL}"
    assert client.embeddings.create(model="ada", input=MAIL).data
    assert client.responses.create(model="gpt", input=MAIL).output_text == f"To {MAIL}"
    assert client.models.list().data
    model.probe.assert_model_never_saw(MAIL)


def targets(upstream):
    return [
        request.url.path + (f"?{request.url.query}" if request.url.query else "")
        for request in upstream.requests
    ]


def credentials(upstream):
    return {
        (request.headers.get("api-key"), request.headers.get("authorization"))
        for request in upstream.requests
    }


def dated_targets(chat="gpt", embeddings="ada"):
    paths = [f"deployments/{chat}/chat/completions", f"deployments/{chat}/completions"]
    paths += [f"deployments/{embeddings}/embeddings", "responses", "models"]
    return [f"/openai/{path}?api-version={DATED}" for path in paths]


def plain_targets(prefix):
    return [
        f"{prefix}/{path}"
        for path in ("chat/completions", "completions", "embeddings", "responses", "models")
    ]


def config(**upstream):
    return {"privacy": {"key": KEY}, "upstream": upstream}


@pytest.mark.parametrize("deployment", [None, "team"])
def test_the_azure_client_works_with_the_proxy_as_its_endpoint(start, upstream, model, deployment):
    address = start(config(kind="azure")).proxy.address
    with AzureOpenAI(
        azure_endpoint=address,
        azure_deployment=deployment,
        api_key="azure-key",
        api_version=DATED,
        max_retries=0,
    ) as client:
        use_every_api(client, model)
    assert targets(upstream) == (dated_targets(deployment, deployment) if deployment else dated_targets())
    assert {key for key, _ in credentials(upstream)} == {"azure-key"}


@pytest.mark.parametrize("version", [None, DATED])
def test_the_plain_client_reaches_azure(start, upstream, model, version):
    use_every_api(start(config(kind="azure", api_version=version)), model)
    assert targets(upstream) == (dated_targets() if version else plain_targets("/openai/v1"))
    assert credentials(upstream) == {("sk-test", None)}


def test_the_azure_client_reaches_any_other_provider(start, upstream, model):
    address = start(config()).proxy.address
    with AzureOpenAI(azure_endpoint=address, api_key="sk-own", api_version=DATED, max_retries=0) as client:
        use_every_api(client, model)
    assert [target.partition("?")[0] for target in targets(upstream)] == plain_targets("/v1")
    assert {bearer for _, bearer in credentials(upstream)} == {"Bearer sk-own"}


def test_an_entra_token_stays_a_bearer_token(start, upstream):
    start(config(kind="azure"), key="aaa.bbb.ccc").models.list()
    assert credentials(upstream) == {(None, "Bearer aaa.bbb.ccc")}


@pytest.mark.parametrize(("kind", "sent"), [("azure", ("held", None)), ("openai", (None, "Bearer held"))])
def test_a_held_key_replaces_the_callers(start, upstream, kind, sent):
    client = start(config(kind=kind, api_key="held\n") | {"callers": CALLERS})
    client.models.list()
    with AzureOpenAI(azure_endpoint=client.proxy.address, api_key="sk-test", api_version=DATED) as azure:
        azure.models.list()
    assert credentials(upstream) == {sent}


def test_a_model_name_stays_one_part_of_the_path(start, upstream, model):
    model.then("ok")
    client = start(config(kind="azure", api_version=DATED))
    client.chat.completions.create(model="team/gpt 4?x", messages=user("Hi"))
    assert (
        upstream.requests[0].scope["raw_path"] == b"/openai/deployments/team%2Fgpt%204%3Fx/chat/completions"
    )
    with pytest.raises(openai.BadRequestError, match="deployment"):
        client.chat.completions.create(model="..", messages=user("Hi"))


def test_extra_headers_are_added_and_listed_ones_passed_on(start, upstream):
    client = start(config(headers={"X-Gateway-Key": "secret\n"}, forward_headers=["X-Team", "x-gateway-key"]))
    client.models.list(extra_headers={"x-team": "blue", "x-user": MAIL, "x-gateway-key": "mine"})
    headers = upstream.requests[0].headers
    assert (headers["x-gateway-key"], headers["x-team"], headers.get("x-user")) == ("secret", "blue", None)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"headers": {"x-a": "made-up\nsecret"}}, "upstream.headers"),
        ({"headers": {"x a": "made-up"}}, "upstream.headers"),
        ({"forward_headers": ["Content-Encoding"]}, "upstream.forward_headers"),
        ({"proxy": "socks5://me:made-up@127.0.0.1:1080"}, "upstream.proxy"),
        ({"proxy": "made-up:3128"}, "upstream.proxy"),
        ({"ca_file": __file__}, "upstream.ca_file"),
    ],
)
def test_settings_that_cannot_work_stop_start_up(start, settings, named):
    with pytest.raises(ConfigurationError, match=named) as refused:
        start(config(**settings))
    assert "made-up" not in str(refused.value)


def certificate(name, key, signer, *extensions):
    now = datetime.datetime.now(datetime.UTC)
    builder = x509.CertificateBuilder(
        x509.Name.from_rfc4514_string("CN=Test CA"),
        x509.Name.from_rfc4514_string(f"CN={name}"),
        key.public_key(),
        x509.random_serial_number(),
        now - datetime.timedelta(days=1),
        now + datetime.timedelta(days=1),
    )
    identifiers = (
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()),
    )
    for extension in (*extensions, *identifiers):
        builder = builder.add_extension(extension, critical=extension in extensions)
    return builder.sign(signer, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


@pytest.fixture
def certificates(tmp_path):
    """Writes `ca.pem`, and `server.pem` with a certificate for 127.0.0.1 and its key."""
    authority, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    signs = x509.KeyUsage(*[False] * 5, True, True, False, False)
    (tmp_path / "ca.pem").write_bytes(
        certificate("Test CA", authority, authority, x509.BasicConstraints(True, 0), signs)
    )
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    secret = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "server.pem").write_bytes(certificate("provider", key, authority, names) + secret)


def test_the_proxy_serves_tls(certificates, tmp_path, upstream, model):
    model.then("Hello {EMAIL_ADDRESS}")
    tls = dict.fromkeys(("cert_file", "key_file"), str(tmp_path / "server.pem"))
    trust = ssl.create_default_context(cafile=tmp_path / "ca.pem")
    with Proxy(upstream, {"server": {"tls": tls}}, engine=fixed_names_engine()) as proxy:
        base_url, secure = proxy.base_url.replace("http:", "https:"), openai.DefaultHttpxClient(verify=trust)
        with openai.OpenAI(base_url=base_url, api_key="k", http_client=secure) as client:
            assert (
                text_of(client.chat.completions.create(model="m", messages=user(MAIL), stream=True))
                == f"Hello {MAIL}"
            )
    with pytest.raises(ConfigurationError, match="its own key"):
        check_tls(ServerSettings(tls=tls | {"key_file": tmp_path / "ca.pem"}))


@pytest.fixture
def private(certificates, tmp_path):
    """A provider whose certificate comes from a CA of its own."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "server.pem")
    with StubServer(
        lambda request: Reply(completion({"content": request.json["messages"][-1]["content"]}))
    ) as server:
        accept = server._server.get_request

        def accept_tls():
            connection, address = accept()
            return context.wrap_socket(connection, server_side=True), address

        server._server.get_request = accept_tls
        server.url, server.ca_file = server.url.replace("http", "https"), str(tmp_path / "ca.pem")
        yield server


@pytest.fixture
def echo(model):
    """Sends an address through a proxy before the given URL."""

    def echo(url, **settings):
        upstream = SimpleNamespace(base_url=f"{url}/v1", model=model)
        with (
            Proxy(upstream, config(**settings), engine=fixed_names_engine()) as proxy,
            OpenAI(base_url=proxy.base_url, api_key="sk-test", max_retries=0) as client,
        ):
            return client.chat.completions.create(model="m", messages=user(MAIL)).choices[0].message.content

    return echo


def test_a_private_ca_is_trusted_only_when_named_and_only_for_its_host(private, echo):
    with pytest.raises(openai.InternalServerError, match=r"upstream\.ca_file"):
        echo(private.url)
    with pytest.raises(openai.InternalServerError, match=r"upstream\.ca_file"):
        echo(private.url.replace("127.0.0.1", "localhost"), ca_file=private.ca_file)
    assert private.requests == []
    assert echo(private.url, ca_file=private.ca_file) == MAIL
    assert MAIL.encode() not in private.requests[0].body


@pytest.fixture
def tunnel(private):
    """An outbound proxy that asks for a password, and connects only to the private provider."""

    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            server.asked.append((self.path, self.headers.get("authorization")))
            if self.headers["proxy-authorization"] != "Basic " + base64.b64encode(b"me:p@ss").decode():
                return self.send_error(407)
            with socket.create_connection(private._server.server_address) as far, suppress(OSError):
                self.send_response(200)
                self.end_headers()
                other = {far: self.connection, self.connection: far}
                while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[source].sendall(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.address = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_an_outbound_proxy_carries_the_call_and_each_side_sees_only_its_own_secret(private, tunnel, echo):
    assert echo(private.url, ca_file=private.ca_file, proxy=f"http://me:p%40ss@{tunnel.address}") == MAIL
    assert tunnel.asked == [(private.url.removeprefix("https://"), None)]
    headers = private.requests[0].headers
    assert (headers["authorization"], headers["proxy-authorization"]) == ("Bearer sk-test", None)


def test_an_outbound_proxy_that_refuses_or_is_down_is_named_and_not_bypassed(private, tunnel, echo, caplog):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (tunnel.address, f"127.0.0.1:{closed.getsockname()[1]}"):
            with pytest.raises(openai.InternalServerError, match=r"upstream\.proxy") as failed:
                echo(private.url, ca_file=private.ca_file, proxy=f"http://me:made-up@{address}")
            assert "made-up" not in failed.value.message + caplog.text
    assert private.requests == []
