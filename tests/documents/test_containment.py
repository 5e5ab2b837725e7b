import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from email.message import EmailMessage

import openai
import psutil
import pytest

from coatcheck_proxy.documents.cache import TextCache
from coatcheck_proxy.documents.job import File, Unreadable
from coatcheck_proxy.documents.reader import DocumentReader
from coatcheck_proxy.settings.documents import DocumentSettings
from tests.documents.samples import data_url, docx, drawn, pdf, sample, xlsx, zip_bomb
from tests.support.process import until
from tests.support.replies import user

PAGE = drawn((50, 100, "Hello"))


def read_with(data, characters=4_000_000, **settings):
    with closing(DocumentReader(DocumentSettings(**settings), characters)) as reader:
        return reader.read(File(data))


def ask(client, data):
    part = {"type": "file", "file": {"file_data": data_url(data)}}
    return client.chat.completions.create(model="m", messages=user([part])).choices[0].message.content


def readers():
    running = [child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE]
    return {child for child in running if "coatcheck_proxy.documents.worker" in child.cmdline()}


def test_bombs_are_refused_at_the_smallest_cap_on_memory(start, probe):
    client = start({"documents": {"memory_bytes": 128 * 2**20}})
    bombs = {"unpacked_bytes": zip_bomb(65), "zip bomb": zip_bomb(20), "pages": pdf(*[PAGE] * 10_000)}
    for cause, data in bombs.items():
        with pytest.raises(openai.APIStatusError, match=cause) as refused:
            ask(client, data)
        assert (refused.value.status_code, refused.value.code) == (413, "payload_limit_exceeded")
    probe.assert_model_not_called()


def test_a_file_at_a_limit_is_read_and_one_past_it_is_not():
    assert "[Page 2]" in read_with(pdf(PAGE, PAGE), pages=2)
    assert read_with(b"a" * 10, file_bytes=10) == "a" * 10
    with pytest.raises(Unreadable, match=r"documents\.pages"):
        read_with(pdf(PAGE, PAGE, PAGE), pages=2)
    with pytest.raises(Unreadable, match=r"documents\.file_bytes"):
        read_with(b"a" * 11, file_bytes=10)
    with pytest.raises(Unreadable, match=r"limits\.characters"):
        read_with(xlsx("<row><c><v>12345</v></c></row>" * 30), characters=100)


def test_files_inside_a_mail_share_its_limits():
    message = EmailMessage()
    for _ in range(2):
        message.add_attachment(pdf(PAGE, PAGE), "application", "pdf")
    with pytest.raises(Unreadable, match=r"documents\.pages"):
        read_with(bytes(message), pages=3)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_file_that_needs_too_much_memory_is_refused():
    with pytest.raises(Unreadable, match=r"documents\.memory_bytes"):
        read_with(docx("<p/>" * 2_000_000), memory_bytes=128 * 2**20)


@pytest.mark.parametrize(("fault", "cause"), [(None, "documents.timeout"), (signal.SIGSEGV, "crash")])
def test_a_parser_that_hangs_or_crashes_fails_that_request_alone(start, model, fault, cause):
    others = readers()
    client = start({"documents": {"processes": 1, "timeout": 20 if fault else 2}})
    model.then("first", "meanwhile", "again")
    assert ask(client, b"One") == "first"
    [reader] = readers() - others
    reader.suspend()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(ask, client, b"Two")
        documents = client.proxy.app.state.runtime.services.documents
        until(lambda: documents._reading)
        assert client.chat.completions.create(model="m", messages=user("Hi")).choices[0].message.content
        if fault:
            reader.send_signal(fault)
            reader.resume()
        with pytest.raises(openai.APIStatusError, match=cause):
            waiting.result()
    assert ask(client, b"Two") == "again"


def test_a_reading_process_gets_none_of_the_proxys_keys_and_ends_with_it(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    others = readers()
    with closing(DocumentReader(DocumentSettings(), 100)) as reader:
        assert readers() == others
        reader.read(File(b"Hello"))
        [process] = readers() - others
        assert "made-up" not in process.environ().values()
    assert not process.is_running()


def test_the_proxy_imports_no_parser():
    code = (
        "import sys, coatcheck_proxy.app, coatcheck_proxy.cli.commands;"
        "print([m for m in sys.modules if m.startswith(('lxml', 'pypdfium2', 'coatcheck_proxy.documents.formats'))])"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=os.environ)
    assert done.stdout == "[]\n"


def test_a_document_is_read_once_for_each_caller(start, model, probe, monkeypatch):
    readings, read = [], DocumentReader.read
    monkeypatch.setattr(DocumentReader, "read", lambda self, file: readings.append(1) or read(self, file))
    client = start()
    model.then(*["ok"] * 5)
    with ThreadPoolExecutor() as pool:
        list(pool.map(ask, [client] * 3, [sample("staff.pdf")] * 3))
    ask(client, sample("staff.pdf"))
    assert len(readings) == 1 and all(one == probe.model_requests[0] for one in probe.model_requests)
    ask(client.with_options(api_key="sk-other"), sample("staff.pdf"))
    assert len(readings) == 2


@pytest.mark.parametrize("name", ["staff.pdf", "contract.docx", "book.xlsx", "talk.pptx"])
def test_another_process_gives_the_same_text(read, name):
    assert read_with(sample(name)) == read(sample(name))


def test_the_cache_holds_neither_the_text_nor_its_key():
    cache = TextCache(10_000)
    key = cache.key("caller", "ZmlsZQ==", "", "")
    cache.put(key, "Marisol")
    [(name, (sealed, *_))] = cache._entries._entries.items()
    assert cache.get(key) == "Marisol" and b"Marisol" not in sealed and key not in name + sealed
