"""A value is several tokens for a coding agent, so that restoring cannot break what the model has quoted."""

import json
import random
import re
import shlex

import pytest

from coatcheck import Evidence
from tests.support.analyzers import NAME, PHONE, Answers, Words, engine_of

TOKEN = re.compile(r"(?:SECRET|PERSON|PHONE_NUMBER)_[a-z0-9]{8}")
QUOTINGS = [
    str,
    shlex.quote,
    lambda text: json.dumps(text, ensure_ascii=False),
    lambda text: "'" + text.replace("'", "''") + "'",
    lambda text: '"' + re.sub(r'[\\"`$]', r"\\\g<0>", text) + '"',
    lambda text: re.sub(r"""[ '"\\$`&|;<>()*?#]""", r"\\\g<0>", text),
    lambda text: "".join(f"+{line}\n" for line in text.split("\n")),
]


def secrets(count):
    chance = random.Random(7)
    signs = [
        *"\"'`$\\ \n\t&|;<>()[]{}*?!#~%^,",
        "\r\n",
        "\\n",
        "\\u00e9",
        "%41",
        "&amp;",
        "${",
        "_",
        "_B",
        "é",
        "\\_",
    ]

    def word():
        return "".join(chance.choices("GHJKLMWXYZ23456789", k=5))

    return [word() + "".join(chance.choice(signs) + word() for _ in range(3)) for _ in range(count)]


def test_however_the_model_quotes_a_value_the_tool_gets_what_it_would_without_tokens(agent):
    values, chance = secrets(80), random.Random(8)
    words = [word for value in values for word in re.findall("[GHJKLMWXYZ2-9]{5}", value)]

    def marked(text):
        return [Evidence(*match.span(), "SECRET", 1.0) for match in re.finditer(r"(?s)(?<=«).+?(?=»)", text)]

    opencode = agent(engine=engine_of(Answers(marked, types=["SECRET"])))
    for value in values:
        layers = chance.choices(QUOTINGS, k=3)

        def quote(text, layers=layers):
            for layer in layers:
                text = layer(text)
            return {"content": text}

        file = f"it's MY_«{value}»_LAST"
        assert opencode.show(file, answer=quote) == quote(file)
        assert not any(word in opencode.seen for word in words)


@pytest.mark.parametrize(
    "file",
    [
        json.dumps({"account_number": 88231907, "password": 'pä"ss\\w0rd9Xq', "name": NAME}),
        json.dumps({"output": json.dumps({"account_number": 88231907, "password": "pä\nssw0rd9Xq"})}),
        "GET /u?email=ilse.varga%40fernpost.example&password=w0rd9Xq%24ab1 200\r\n",
        '?? "j\\303\\266rg@fernpost.example"\n',
        "<td>ilse.varga&#64;fernpost.example</td>",
    ],
)
def test_a_file_with_escapes_and_numbers_is_copied_byte_for_byte(agent, file):
    opencode = agent()
    assert opencode.show(file) == {"content": file}
    assert not re.search("88231907|w0rd9Xq|Okonkwo|fernpost|303", opencode.seen)


@pytest.mark.parametrize("quoting", QUOTINGS[1:-1])
def test_a_value_is_found_again_in_the_models_own_quoting(agent, quoting):
    opencode = agent()
    opencode.show("DB_PASSWORD=horse$cab'mint`9")
    opencode.headers = opencode.headers | {"x-opencode-session-id": "ses_2"}
    file = "run " + quoting(quoting("horse$cab'mint`9"))
    assert opencode.show(file) == {"content": file}
    assert not re.search("horse|cab|mint", opencode.seen)


def test_a_telling_piece_is_found_alone_and_a_plain_one_does_not_spread(agent):
    value = "the O 7700 Xq7$Tr0ub4dor"
    opencode = agent(engine=engine_of(Words({value: "SECRET", PHONE: "PHONE_NUMBER"})))
    written = opencode.show(f"{value} {PHONE}")
    assert written == {"content": f"{value} {PHONE}"}
    opencode.show("the O of port 7700, 900417; sh: Tr0ub4dor: not found")
    assert TOKEN.sub("?", opencode.seen) == "the O of port 7700, 900417; sh: ?: not found"
