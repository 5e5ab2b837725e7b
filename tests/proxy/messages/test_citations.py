"""Citations point into the client's own documents, and go back as the model wrote them."""

import re

import pytest

from tests.support.analyzers import AWKWARD_NAME, MAIL, NAME, PHONE
from tests.support.messages import answers, ask, message, text
from tests.support.replies import user

SENTENCES = [
    "🙂 Nothing here. ",
    f"{NAME} wrote from {MAIL}. ",
    "Then a pause. ",
    f"Ask {AWKWARD_NAME} on {PHONE}",
]
LETTER = "".join(SENTENCES)
RULES = {"kind": "rules", "rules": [{"name": "codename", "phrases": ["project heron"]}]}
INSPECTED = {"inspection": {"inspectors": {"house": RULES}, "output": ["house"]}}


def document(data, **more):
    source = {"type": "text", "media_type": "text/plain", "data": data}
    return {"type": "document", "source": source, "citations": {"enabled": True}, **more}


def citing(index, find):
    """Cites each sentence of a document, as the model got it."""

    def reply(request):
        sent = find(request["messages"])
        citations = [
            {
                "type": "char_location",
                "cited_text": sentence[0],
                "document_index": index,
                "document_title": sent.get("title"),
                "start_char_index": sentence.start(),
                "end_char_index": sentence.end(),
            }
            for sentence in re.finditer(r".+?(?:\. |\Z)", sent["source"]["data"], re.DOTALL)
        ]
        reply.written = [text("It says so.", citations=citations)]
        return message(*reply.written)

    return reply


@pytest.mark.parametrize("config", [{}, INSPECTED], ids=["live", "held"])
def test_offsets_are_those_of_the_original_and_go_back_as_they_were(claude, upstream, probe, stream, config):
    script = citing(0, lambda messages: messages[0]["content"][0])
    upstream.override = answers(script)
    client, history = claude(config), user([document(LETTER, title=f"From {NAME}"), text("Who wrote?")])
    reply = ask(client, history, stream)
    citations, written = reply.content[0].citations, script.written
    assert [LETTER[c.start_char_index : c.end_char_index] for c in citations] == SENTENCES
    assert [c.cited_text for c in citations] == SENTENCES
    assert citations[0].document_title == f"From {NAME}"
    ask(client, [*history, reply.to_param(), *user("Sure?")], stream)
    assert probe.model_requests[1]["messages"][1]["content"] == written
    probe.assert_model_never_saw(NAME, MAIL, PHONE)


def test_documents_are_counted_across_messages_kinds_and_results(claude, upstream, stream):
    blocks = {"type": "document", "source": {"type": "content", "content": [text(PHONE)]}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": [document(LETTER)]}
    call = {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "read", "input": {}}]}
    upstream.override = answers(citing(3, lambda messages: messages[2]["content"][0]["content"][0]))
    reply = ask(claude(), [*user([document(MAIL * 3), blocks, document("")]), call, *user([result])], stream)
    assert [LETTER[c.start_char_index : c.end_char_index] for c in reply.content[0].citations] == SENTENCES


@pytest.mark.parametrize(
    "place",
    [
        {"type": "char_location", "document_index": 7, "start_char_index": 40, "end_char_index": 90},
        {"type": "char_location", "document_index": -1, "start_char_index": 40, "end_char_index": 90},
        {
            "type": "content_block_location",
            "document_index": 0,
            "start_block_index": 40,
            "end_block_index": 90,
        },
        {
            "type": "web_search_result_location",
            "encrypted_index": "Eo8BCioIAhgBIiQyYjQ0OWJmZi1lNm",
            "url": "u",
        },
    ],
)
def test_other_places_stay_as_they_are(claude, upstream, stream, place):
    upstream.override = answers(message(text("So.", citations=[place | {"cited_text": "{PERSON}"}])))
    reply = ask(claude(), user([document(LETTER)]), stream)
    assert reply.content[0].citations[0].to_dict() == place | {"cited_text": NAME}
