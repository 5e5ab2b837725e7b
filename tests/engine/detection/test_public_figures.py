import re

import pytest

from coatcheck.detection.public_figures import PUBLIC_FIGURE, mark_public_figures
from coatcheck.spans import Passage, Span


def public(marked, **context):
    """Brackets mark a person that was found, and braces other personal data."""
    text = re.sub(r"[\[\]{}]", "", marked)
    spans = [
        Span(m.start() - 2 * n, m.end() - 2 * n - 2, "PERSON" if m[0][0] == "[" else "PII", 0.9, ("tagger",))
        for n, m in enumerate(re.finditer(r"\[.*?\]|\{.*?\}", marked))
    ]
    result = mark_public_figures(Passage(text, **context), spans)
    assert [span[:4] for span in result] == [span[:4] for span in spans]
    return [text[span.start : span.end] for span in result if span.providers == ("tagger", PUBLIC_FIGURE)]


@pytest.mark.parametrize(
    "marked",
    [
        "How many titles did [Michael Jordan] win?",
        "why did [napoleon] invade russia",
        "Did [Shakespeare] live before [Isaac Newton]?",
        "Tell me about [FRIDA KAHLO].",
        "Write a sonnet in the style of [Taylor Swift].",
        "What is [Beyonce]'s best album?",
        "Why does [Hamlet] delay?",
        "You are [Claude], a careful assistant.",
        "Who succeeded [Elizabeth II]?",
        "Where did [Alexander] the Great die?",
        "What did [President Obama] study?",
        "Who was [Charles Lindbergh]? [Lindbergh] flew somewhere.",
        "Wann wurde [Angela Merkel] geboren?",
        "¿Quién fue [Simón Bolívar]?",
    ],
)
def test_a_question_about_a_listed_person_passes(marked):
    assert public(marked) == re.findall(r"\[(.*?)\]", marked)


@pytest.mark.parametrize(
    "marked",
    [
        "[Michael Jordan]",
        "[Socrates] called about his refund.",
        "Customer [Napoleon] asked us to close the account.",
        "Why is our customer [Michael Jordan] unhappy?",
        "Patient: [Stalin], ward 4. What is the plan?",
        "What should I do?\nAssignee: [Will Smith]",
        "Which row is odd?\n4,[Will Smith],Basic",
        "Which row is odd?\n| [Will Smith] | 4 |",
        "Who is this?\n<name>[Will Smith]</name>",
        "[Bruce Lee], who lives upstairs, keeps bees.",
        "What did [Bruce Lee] order?",
        "Write an apology to [Bruce Lee].",
        "Summarize the complaint by [Bruce Lee].",
        "Which plan is [Emma Watson] on?",
        "Why was [Michael Jordan] charged twice?",
        "Has [Bruce Lee] paid?",
        "Why did [Michael Scott] quit?",
        "Has [Hamlet] paid his invoice?",
        "When does [Michael Jordan] start?",
        "Did [Michael Jordan] return the keys?",
        "How is [Emma Watson] doing after surgery?",
        "Summarize the notes on [Will Smith].",
        "When is [James Brown]'s appointment?",
        "What is [James Brown]'s balance?",
        "What gift suits my nephew [Napoleon]?",
        "What should I say to [Chris Evans]?",
        "Hi, I'm [Michael Jordan]. How do I export a table?",
        "How do I export a table?\nThanks,\n[Michael Jordan]",
        "[Bruce Lee]: what time is it?",
        "Who is [Michael Jordan], {mj@reed.example}?",
        "Is [Michael Jordan] older than [Ilse Varga]?",
        "Warum hat der Kunde [Thomas Müller] gekündigt?",
        "Czy [Robert Lewandowski] zapłacił fakturę?",
    ],
)
def test_somebody_who_shares_the_name_does_not(marked):
    assert public(marked) == []


@pytest.mark.parametrize(
    "name", ["Ilse Varga", "Ilse Mozart", "Michael Jordan Varga", "Jordan", "David", "Joan"]
)
def test_a_name_that_is_not_listed_whole_does_not(name):
    assert public(f"Who is [{name}]?") == []


def test_a_field_does_not_pass_but_a_query_does():
    assert public("Who is [Napoleon]?", key="query") == ["Napoleon"]
    assert public("Who is [Napoleon]?", key="customer") == []
    assert public("Who is [Napoleon]?", is_key=True) == []


def test_personal_data_far_away_does_not_count():
    assert public("{mj@reed.example}" + " so" * 100 + ". Who was [Napoleon]?") == ["Napoleon"]
