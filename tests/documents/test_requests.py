"""Attachments through the real SDKs, in all three formats."""

import json
import re

import anthropic
import openai
import pytest

from tests.documents.samples import PNG, data_url, drawn, encoded, pdf, sample
from tests.documents.staff import STAFF
from tests.support.analyzers import CARD, MAIL, NAME, OTHER_NAME, PHONE
from tests.support.messages import answers, ask, message, text
from tests.support.replies import user

REFUSED = (openai.BadRequestError, anthropic.BadRequestError)
LEFT_OUT = "An attachment was left out here"


class Chat:
    def __init__(self, client):
        self.client = client

    def send(self, messages):
        return self.client.chat.completions.create(model="m", messages=messages).choices[0].message.content

    def file(self, data, name="file"):
        return {"type": "file", "file": {"filename": name, "file_data": data_url(data)}}

    def text(self, text):
        return {"type": "text", "text": text}

    picture = {"type": "image_url", "image_url": {"url": data_url(PNG, "image/png")}}  # noqa: RUF012
    stored = {"type": "file", "file": {"file_id": "file-1"}}  # noqa: RUF012

    def opened(self, part):
        call = {"id": "c1", "type": "function", "function": {"name": "open", "arguments": "{}"}}
        result = {"role": "tool", "tool_call_id": "c1", "content": [part]}
        return [*user("Open it."), {"role": "assistant", "tool_calls": [call]}, result]


class Responses(Chat):
    def send(self, messages):
        return self.client.responses.create(model="m", input=messages, store=False).output_text

    def file(self, data, name="file"):
        return {"type": "input_file", "filename": name, "file_data": data_url(data)}

    def text(self, text):
        return {"type": "input_text", "text": text}

    picture = {"type": "input_image", "image_url": data_url(PNG, "image/png")}  # noqa: RUF012
    stored = {"type": "input_file", "file_url": "https://files.example/a.pdf"}  # noqa: RUF012

    def opened(self, part):
        call = {"type": "function_call", "call_id": "c1", "name": "open", "arguments": "{}"}
        return [*user("Open it."), call, {"type": "function_call_output", "call_id": "c1", "output": [part]}]


class Messages(Chat):
    def send(self, messages):
        with anthropic.Anthropic(base_url=self.client.proxy.address, api_key="sk", max_retries=0) as client:
            return client.messages.create(model="m", max_tokens=9, messages=messages).content[0].text

    def file(self, data, name="file"):
        source = {"type": "base64", "media_type": "application/pdf", "data": encoded(data)}
        return {"type": "document", "title": name, "source": source}

    picture = {"type": "image", "source": {"type": "base64", "data": encoded(PNG)}}  # noqa: RUF012
    stored = {"type": "document", "source": {"type": "file", "file_id": "file-1"}}  # noqa: RUF012

    def opened(self, part):
        call = {"type": "tool_use", "id": "c1", "name": "open", "input": {}}
        result = {"type": "tool_result", "tool_use_id": "c1", "content": [part]}
        return [*user("Open it."), {"role": "assistant", "content": [call]}, *user([result])]


@pytest.fixture(params=[Chat, Responses, Messages])
def api(request, start):
    return request.param(start())


def sent(probe):
    return json.dumps(probe.model_requests[-1], ensure_ascii=False)


STAFF_VALUES = [cell for name, _, *rest in STAFF for cell in (*name.split(), *rest) if cell]
BOOK_VALUES = ["731045", "55120983", "378282246310005", "Okonkwo", "Pellworth"]
PLANTED = {
    "columns.pdf": ["Okonkwo", "Pellworth", "DE89", "0532", "0130", "900417"],
    "staff.pdf": STAFF_VALUES,
    "staff.docx": STAFF_VALUES,
    "contract.docx": ["Okonkwo", "Pellworth", "8888", "1881", "1899"],
    "book.xlsx": [*BOOK_VALUES, "1984-03-07", "1971-11-23", "tulipmoon"],
    "book.pdf": [*BOOK_VALUES, "07/03/84", "23/11/71"],
    "talk.pptx": ["Okonkwo", "Pellworth", "55120983"],
}


def test_no_planted_value_reaches_the_model_and_the_answer_is_restored(start, default_engine, model, probe):
    for name, values in PLANTED.items():
        # A proxy for each, so that none knows a value from another file.
        api = Chat(start(engine=default_engine))
        model.then(lambda request: " ".join(re.findall(r"[A-Z_]+_[a-z0-9]{8}\w*", json.dumps(request))))
        answer = api.send(user([api.file(sample(name), name), api.text("Who is in it?")]))
        assert [value for value in [*values, "fernpost"] if value in sent(probe)] == [], name
        assert [value for value in values if value not in answer] == [], name
        assert f"[File: {name}]" in sent(probe) and encoded(sample(name))[:40] not in sent(probe)


def test_a_document_is_protected_in_a_users_message_and_in_a_tools_result(api, model, probe):
    document = api.file(sample("columns.pdf"), f"{OTHER_NAME}.pdf")
    for messages in (user([document]), api.opened(document)):
        model.then("Call {PHONE_NUMBER}")
        assert api.send(messages) == f"Call {PHONE}"
        assert "[Page 1]" in sent(probe) and re.search(r"PERSON_\w+\.pdf", sent(probe))
    probe.assert_model_never_saw(NAME, OTHER_NAME, PHONE, encoded(sample("columns.pdf"))[:40])


@pytest.mark.parametrize("name", ["Idris_Pellworth_CV.pdf", "cv-idris-pellworth.pdf", "IdrisPellworth.pdf"])
def test_a_person_in_a_files_name_is_protected(api, model, probe, name):
    model.then("ok")
    api.send(user([api.file(b"Hello", name), api.file(b"Hello", "q3_report-final.txt")]))
    assert "pellworth" not in sent(probe).lower() and "q3_report-final.txt" in sent(probe)


def test_what_cannot_be_read_is_refused_once_and_the_conversation_goes_on(api, model, probe):
    causes = ["an image", "only a URL or an id", "locked", "no readable text"]
    parts = [api.picture, api.stored, api.file(sample("locked.pdf")), api.file(sample("scan.pdf"))]
    for part, cause in zip(parts, causes, strict=True):
        asked = len(probe.model_requests)
        for _ in range(2):
            with pytest.raises(REFUSED, match=cause):
                api.send(user([part, api.text("What is this?")]))
        assert len(probe.model_requests) == asked
        # Most clients add a message. Some add their next words to the one that was refused.
        for messages in (
            [*user([part, api.text("What is this?")]), *user("Never mind.")],
            user([part, api.text("What is this?"), api.text("Never mind.")]),
        ):
            model.then("ok")
            assert api.send(messages) == "ok"
            assert LEFT_OUT in sent(probe) and cause in sent(probe)
    probe.assert_model_never_saw(encoded(PNG), "files.example", "file-1")


def test_an_agent_that_opens_an_image_carries_on(api, model, probe):
    beside = [*api.opened(api.text("The image follows.")), *user([api.picture])]
    for messages in (api.opened(api.picture), beside):
        model.then("ok")
        assert api.send(messages) == "ok" and LEFT_OUT in sent(probe)
    probe.assert_model_never_saw(encoded(PNG))
    with pytest.raises(REFUSED):
        api.send([*beside, {"role": "assistant", "content": "ok"}, *user([api.picture])])


@pytest.mark.parametrize("kind", [Chat, Responses, Messages])
def test_an_operator_can_refuse_or_pass_all_attachments(start, model, probe, kind):
    api = kind(start({"privacy": {"media": "refuse"}}))
    for messages in (user([api.file(b"Hello")]), api.opened(api.picture)):
        with pytest.raises(REFUSED, match="cannot be scanned"):
            api.send(messages)
    model.then("ok")
    kind(start({"privacy": {"media": "pass"}})).send(user([api.file(sample("scan.pdf"))]))
    assert encoded(sample("scan.pdf")) in sent(probe)


NOTE = f"Write to {MAIL} about card {CARD}???>>>"


@pytest.mark.parametrize(
    "part",
    [
        {"type": "file", "file": {"file_data": encoded(NOTE.encode())}},
        {"type": "file", "file": {"file_data": "\n".join(re.findall(".{1,9}", encoded(NOTE.encode())))}},
        {"type": "file", "file": {"file_data": f"data:text/plain,{NOTE.replace(' ', '%20')}"}},
        {"type": "image_url", "image_url": {"url": data_url(NOTE.encode(), "text/plain")}},
    ],
)
def test_a_file_is_read_however_it_is_spelled_and_keeps_its_cache_marker(start, model, probe, part):
    model.then("{EMAIL_ADDRESS}")
    assert Chat(start()).send(user([part | {"cache_control": {"type": "ephemeral"}}])) == MAIL
    [given] = probe.model_requests[0]["messages"][-1]["content"]
    assert given.keys() == {"type", "text", "cache_control"} and given["text"].endswith("???>>>")


def test_media_that_no_text_can_stand_in_for_is_refused(start, probe):
    screenshot = {"type": "computer_screenshot", "image_url": data_url(PNG, "image/png")}
    mask = {"type": "image_generation", "input_image_mask": {"image_url": data_url(PNG, "image/png")}}
    client = start()
    for fields in ({"input": [{"type": "computer_call_output", "output": screenshot}]}, {"tools": [mask]}):
        with pytest.raises(openai.BadRequestError, match="cannot be scanned"):
            client.responses.create(model="m", **fields)
    probe.assert_model_not_called()


def test_what_the_model_drew_or_said_is_left_out_of_the_history(start, model, probe):
    client = start()
    model.then("ok", "ok")
    drew = {"type": "image_generation_call", "id": "ig_1", "result": encoded(PNG)}
    Responses(client).send([*user("Draw."), drew, *user("Thanks.")])
    assert LEFT_OUT in sent(probe)
    said = {"role": "assistant", "audio": {"id": "audio_1"}}
    Chat(client).send(
        [{"role": "user", "content": "Look.", "images": [encoded(PNG)]}, said, *user("Thanks.")]
    )
    assert sent(probe).count(LEFT_OUT) == 2
    probe.assert_model_never_saw(encoded(PNG), "audio_1")


@pytest.mark.parametrize("stream", [False, True])
def test_a_pdf_is_cited_by_its_pages_and_the_citations_can_come_back(start, upstream, probe, stream):
    sentences = [f"{NAME} wrote from {MAIL}.", "Then a pause.", f"Ask on {PHONE}."]
    file = Messages(None).file(pdf(*[drawn((50, 100, sentence)) for sentence in sentences]), "Letter")
    history, written = user([file | {"citations": {"enabled": True}}, text("Who wrote?")]), []

    def cite_each_sentence(request):
        document = request["messages"][0]["content"][0]
        assert document["citations"] == {"enabled": True}
        common = {"type": "char_location", "document_index": 0, "document_title": document["title"]}
        citations = [
            common | {"cited_text": one[0], "start_char_index": one.start(), "end_char_index": one.end()}
            for one in re.finditer(r"^[A-Z].*", document["source"]["data"], re.MULTILINE)
        ]
        written.append(text("It says so.", citations=citations))
        return message(written[-1])

    upstream.override = answers(cite_each_sentence)
    with anthropic.Anthropic(base_url=start().proxy.address, api_key="sk", max_retries=0) as client:
        reply = ask(client, history, stream)
        ask(client, [*history, reply.to_param(), *user("Sure?")], stream)
    cited = [
        (c.type, c.start_page_number, c.end_page_number, c.cited_text) for c in reply.content[0].citations
    ]
    assert cited == [("page_location", page, page + 1, one) for page, one in enumerate(sentences, 1)]
    assert probe.model_requests[1]["messages"][1]["content"] == written[:1]
    probe.assert_model_never_saw(NAME, MAIL, PHONE)
