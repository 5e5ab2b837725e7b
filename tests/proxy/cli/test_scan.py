import argparse
import json
import os
import re
import subprocess
import sys

import pytest

from coatcheck import InvalidInputError, LimitError, Limits
from coatcheck_proxy.cli import scan
from tests.documents.samples import sample
from tests.support.analyzers import CARD, MAIL, NAME, fixed_names_engine

TOKEN = r"EMAIL_ADDRESS_[a-z0-9]{8}"
COMMAND = [sys.executable, "-m", "coatcheck_proxy", "scan"]
ENVIRONMENT = {"COATCHECK_ANALYSIS__PROVIDERS__PATTERNS__KIND": "patterns", "PYTHONIOENCODING": "ascii"}


@pytest.fixture
def run(tmp_path, capsys):
    def run(data, *flags, **options):
        (path := tmp_path / "note.txt").write_bytes(data if isinstance(data, bytes) else data.encode())
        parser = argparse.ArgumentParser()
        scan.add_arguments(parser)
        status = scan.run(parser.parse_args([str(path), *flags]), fixed_names_engine(**options))
        return status, capsys.readouterr().out

    return run


def test_the_exit_status_says_whether_anything_was_found(run):
    assert run("Nothing here.\n") == (0, "Nothing here.\n")
    assert run("") == (0, "")
    status, out = run(f"Write to {MAIL}.")
    assert status == 1 and re.fullmatch(rf"Write to {TOKEN}\.", out)


def test_json_has_spans_in_code_points(run):
    result = json.loads(run(f"😀 {NAME}", "--json")[1])
    assert re.fullmatch(r"😀 PERSON_\w{8}", result["text"])
    assert result["spans"] == [
        {"start": 2, "end": 22, "type": "PERSON", "score": 0.9, "providers": ["names"]}
    ]


def test_a_mark_and_crlf_read_like_a_clean_file(run):
    text = f'{{"to": "{MAIL}",\n\n"password": "tulip-9"}}\n'
    clean = run(text, "--json")
    assert len(json.loads(clean[1])["spans"]) == 2
    assert run(text.replace("\n", "\r\n").encode("utf-8-sig"), "--json") == clean


RECORDS = [
    {"phone": 4915112345678, "note": "😀 one\u2028line"},
    [int(CARD.replace(" ", "")), None],
    {"inner": json.dumps({"phone": 4915112345678}), "password": 'p@ss"w0rd9'},
    f"Write to {MAIL}",
]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]


@pytest.mark.parametrize(
    ("start", "between", "end"),
    [
        ("", "\n", "\n"),
        ("", "\n", ""),
        ("\ufeff", "\r\n", "\r\n"),
        ("\n \n", "\n\n", "\n\n"),
        ("\ufeff\r\n", " \r\n", ""),
    ],
)
def test_json_lines_stay_valid_and_their_offsets_count_from_the_start(run, start, between, end):
    saved = start + between.join(LINES) + end
    text = saved.removeprefix("\ufeff").replace("\r\n", "\n")
    status, out = run(saved)
    first, second, third, fourth = [json.loads(line) for line in out.split("\n") if line.strip()]
    assert status == 1 and out.count("\n") == text.count("\n")
    assert (
        first["phone"].startswith("PHONE_NUMBER_") and first["phone"] == json.loads(third["inner"])["phone"]
    )
    assert second[0].startswith("CREDIT_CARD_") and re.fullmatch(f"Write to {TOKEN}", fourth)
    spans = json.loads(run(saved, "--json")[1])["spans"]
    assert [text[span["start"] : span["end"]] for span in spans] == [
        *("4915112345678", CARD.replace(" ", ""), "4915112345678", r"p@ss\"w0rd9", MAIL)
    ]


def test_a_line_that_is_cut_off_is_scanned_as_text_and_spoils_no_other(run):
    first, cut, last = run(f'{LINES[0]}\n{{"to": "{MAIL}\n{LINES[0]}')[1].split("\n")
    assert json.loads(first) == json.loads(last) and re.fullmatch(f'{{"to": "{TOKEN}', cut)


def test_one_document_over_several_lines_is_read_whole(run):
    out = run('{"phone": [\n[4915112345678]\n]}')[1]
    assert json.loads(out)["phone"][0][0].startswith("PHONE_NUMBER_")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-32"])
def test_another_encoding_reads_like_a_clean_file(run, encoding):
    text = f"René: {MAIL}"
    assert json.loads(run(text.encode(encoding), "--json")[1])["spans"][0]["start"] == text.index(MAIL)


def test_what_is_no_text_is_refused_rather_than_found_clean(run):
    with pytest.raises(InvalidInputError, match=r"note\.txt .* save text as UTF-8"):
        run(MAIL.encode("utf-16-le"))
    with pytest.raises(InvalidInputError, match=r"note\.txt has no readable text"):
        run(sample("scan.pdf"))


@pytest.mark.parametrize("name", ["columns.pdf", "contract.docx", "book.xlsx", "talk.pptx"])
def test_a_document_is_read_whatever_its_name(run, name):
    status, out = run(sample(name))
    assert status == 1 and re.search(TOKEN, out) and "fernpost" not in out and NAME not in out


def test_a_terminal_highlights_what_is_not_spelled_as_a_token(run, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    _, out = run(f"{NAME}: {MAIL}", names="pronounceable", actions={"EMAIL_ADDRESS": "redact"})
    assert out.endswith(": \x1b[1;30;43m[EMAIL_ADDRESS]\x1b[0m\n") and "Marisol" not in out


def test_text_past_the_limit_is_refused(run):
    assert run("a" * 10, limits=Limits(characters=10))[0] == 0
    with pytest.raises(LimitError, match=r"limits\.characters"):
        run("a" * 11, limits=Limits(characters=10))


def test_the_command_reads_standard_input():
    done = subprocess.run(COMMAND, input=f"Zoë: {MAIL}".encode(), capture_output=True, env=ENVIRONMENT)
    assert done.returncode == 1 and re.fullmatch(f"Zoë: {TOKEN}", done.stdout.decode())


def test_an_error_gives_status_2(tmp_path):
    done = subprocess.run(
        [*COMMAND, "none.txt"], capture_output=True, text=True, env=ENVIRONMENT, cwd=tmp_path
    )
    assert done.returncode == 2 and done.stderr.endswith("coatcheck: none.txt: No such file or directory\n")


@pytest.mark.parametrize(
    ("more", "shown"), [({}, rf"\x1b\[1;30;43m{TOKEN}\x1b\[0m"), ({"NO_COLOR": "1"}, TOKEN)]
)
def test_a_terminal_gets_highlights_and_none_of_the_texts_own_escape_codes(more, shown):
    screen, terminal = os.openpty()
    text = f"\x1b[2J {MAIL}".encode()
    done = subprocess.run(
        COMMAND, input=text, stdout=terminal, stderr=subprocess.PIPE, env=ENVIRONMENT | more
    )
    assert re.fullmatch(rf"\ufffd\[2J {shown}\r\n", os.read(screen, 1000).decode())
    assert b"Replaced: EMAIL_ADDRESS 1" in done.stderr
    os.close(screen)
    os.close(terminal)
