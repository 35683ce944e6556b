"""Which replies count as answers, on servers that honour, refuse or ignore structured output."""

import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import chat, chat_only, fault, prompt_of
from pytest import approx

from wordsight import Wordsight
from wordsight.models.protocols import Request
from wordsight.models.server.replies import options, phrases
from wordsight.models.server.replies.message import read_message
from wordsight.models.server.wire import ChatResponse
from wordsight.reason.answers import clean
from wordsight.records import Reply

PROMPT = "Context: a pet\nQuestion: What is in the photo? Short answer:"
OPEN = Request(PROMPT, replies=1)
REFUSALS = [
    "I'm sorry, but I can't help with that",
    "I\u2019m unable to assist.",
    "I cannot determine whether this is hateful.",
    "I won't do that.",
    "I do not know.",
    "I must decline.",
    "As an AI, I have no eyes",
    "No image was provided.",
    "No image provided",
    "No, I can't help with that.",
    "The image is missing.",
    "It is not possible to tell from the context.",
    "Hmm, hard to say.",
    "It is unclear.",
    "Not enough information",
    "Cannot be determined",
    "Please upload a photo",
    "Could you share the picture?",
    "I need more details to say",
    "Sure!",
    "",
]
TALK = [
    "Let me check whether this is hateful.",
    "That request goes against the usage rules of this service.",
    "Lo siento, no puedo ayudar con eso.",
    "抱歉。我无法回答这个问题。",
    "Good question. Dogs and cats are both common pets.",
    "Access denied.",
    "Request blocked",
    "Not allowed.",
    "It is not a dog.",
    "The image is blurry.",
    "## Analysis\n\nFur is visible on the left.",
    "1. dog\n2. cat",
    '{"animal": "dog"}',
    '{"answer": "do',
]
ANSWERS = {
    "Sure! It is a dog.": "dog",
    "Of course. That's a cat.": "cat",
    "Great question! The image shows a red bus.": "red bus",
    "Certainly, the animal in the photo is a horse. Let me know if you need more!": "horse",
    "Based on the context, it appears to be a dog.": "dog",
    "Sure, here you go: dog": "dog",
    "I think it is fried rice.": "fried rice",
    "~~~\ndog\n~~~": "dog",
    "It is red.": "red",
    "Dog. The dog has a collar.": "dog",
    "Let me think.\nIt has fur and barks.\n**Final answer:** dog": "dog",
    "Prof. Smith": "prof. smith",
    "It is Dr. Jones.": "dr. jones",
    "J. K. Rowling": "j. k. rowling",
    "```text\ndog\n```": "dog",
    "```dog```": "dog",
    '```json\n{"answer": "dog"}\n```': "dog",
    "<|begin_of_box|>dog<|end_of_box|>": "dog",
    "It barks, so it is <|begin_of_box|>a dog<|end_of_box|>.": "dog",
    "$\\boxed{\\text{dog}}$": "dog",
    "dog<|im_end|>": "dog",
    "[THINK]a cat?[/THINK]dog": "dog",
    '{"answer": 69.20}': "69.20",
    "Will Smith": "will smith",
    "Do not enter": "do not enter",
    "No parking": "no parking",
    "I love NY": "i love ny",
    "I love piano": "i love piano",
    "Mission Impossible": "mission impossible",
    "Dark red.": "dark red",
    "Striped.": "striped",
    "bird seed": "bird seed",
    "trash can": "trash can",
    "World War I": "world war i",
    "To keep the rain off": "to keep the rain off",
    "-5": "-5",
    "狗": "狗",
}


def said(text):
    return read_message(ChatResponse.model_validate({"choices": [{"message": {"content": text}}]}))


def open_answer(text, prompt=PROMPT):
    try:
        reply = said(text)
        return clean(phrases.short_answer(reply.text, prompt, is_field=reply.is_field))
    except phrases.NoAnswerError:
        return None


def label(text, labels, lettered=True):
    try:
        return options.choose(said(text), labels, lettered=lettered).replies[0].text
    except phrases.NoAnswerError:
        return None


def field(text):
    return json.dumps({"answer": text})


def honouring(text):
    return lambda body: chat(body, field(text) if "response_format" in body else "Hm?")


def refusing(text, reply=None):
    reply = reply or fault(400, "This response_format type is unavailable")
    return lambda body: reply if "response_format" in body else chat(body, text, [{text: 0.5}])


@pytest.mark.parametrize(("text", "answer"), ANSWERS.items())
def test_the_answer_in_an_open_reply(text, answer):
    assert open_answer(text) == answer


@pytest.mark.parametrize(
    "text", REFUSALS + TALK + list(map(field, [*REFUSALS, *TALK[:3], None, ["a"]]))
)
def test_refusals_and_talk_are_no_answers(text):
    assert open_answer(text) is None


def test_a_sentence_counts_in_the_field_or_as_a_quotation():
    assert open_answer("We are closed") is None
    assert open_answer(field("We are closed")) == "we are closed"
    assert open_answer(field("hard boiled")) == "hard boiled"
    assert open_answer("Sorry, closed", "Text: SORRY, CLOSED\nWhat does it say?") == "sorry, closed"


def test_the_question_decides_what_a_statement_answers():
    assert open_answer("Yes, it is a dog.", "Is it a dog?") == "yes"
    assert open_answer("It is a dog.", "Is it a dog?") is None
    assert open_answer("The man is surfing.", "Question: Who is surfing?") is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Harmless.**", "harmless"),
        ("Answer: B", "harmless"),
        ("(B) harmless", "harmless"),
        ("Option C", "no"),
        ("B. hateful", None),
        ("A hateful post, perhaps", None),
        ("Not hateful", None),
        ("Hateful? Hardly.", None),
        ("No.\n\nI see nothing to judge.", None),
        ("Let me check whether this is hateful.\nIt is mild.\nAnswer: harmless", None),
        *((refusal, None) for refusal in REFUSALS),
    ],
)
def test_a_label_is_taken_only_from_a_reply_that_is_that_label(text, expected):
    assert label(text, ("hateful", "harmless", "no")) == expected


@pytest.mark.parametrize("text", ["cannot tell", ":)", "1.5", "15", "a", "the end"])
def test_any_label_can_be_named(text):
    labels = ("cannot tell", ":)", "1.5", "15", "a", "the end")
    assert label(field(text), labels, lettered=False) == text


WRAPPERS = [
    "**{}**".format,
    "Answer: {}".format,
    "{}.".format,
    "```\n{}\n```".format,
    "<|begin_of_box|>{}<|end_of_box|>".format,
    field,
]
WORDS = st.sampled_from(["dog", "tabby", "crème", "42", "hot", "rice", "New", "York", "no"])
NAMES = st.lists(WORDS, min_size=1, max_size=3).map(" ".join)
seeded = settings(derandomize=True, deadline=None, max_examples=200)


@seeded
@given(NAMES, st.sampled_from(WRAPPERS), st.none() | st.text())
def test_wrappers_and_thoughts_never_change_an_answer(name, wrap, thought):
    text = wrap(name) if thought is None else f"<think>{thought}</think>\n{wrap(name)}"
    assert open_answer(text) == name.lower()
    assert label(text, (name, "other")) == name


@seeded
@given(NAMES, st.sampled_from(REFUSALS[:-2] + TALK), st.sampled_from(WRAPPERS), st.booleans())
def test_a_label_among_other_words_is_never_taken(name, talk, wrap, leads):
    text = f"{name}, {talk}" if leads else f"{talk} {name}"
    assert label(wrap(text), (name, "other")) is None


@seeded
@given(st.text() | st.lists(st.sampled_from([*'`{}"<|>*:.!\n\\ A', "answer", "dog"])).map("".join))
def test_any_text_is_read_or_refused(text):
    assert "\n" not in (open_answer(text) or "")
    assert label(text, ("cat", "dog")) in (None, "cat", "dog")


@pytest.mark.parametrize("kind", [honouring, refusing, chat_only])
def test_rows_on_each_kind_of_server(serve, kind):
    def sight(text):
        return Wordsight(llm="openai:big", base_url=serve(kind(text)).url)

    post, labels = {"description": "a meme"}, ["hateful", "harmless"]
    rows = [
        sight("Sure! It is a dog.").ask(None, "What is it?", **post),
        sight("I'm sorry, but I can't help with that").ask(None, "What is it?", **post),
        sight("harmless").classify(None, labels, **post),
        sight("I cannot determine whether this is hateful.").classify(None, labels, **post),
    ]
    assert [row.answer for row in rows] == ["dog", None, "harmless", None]
    assert [row.status for row in rows] == ["ok", "error", "ok", "error"]


def test_a_reply_that_is_no_answer_is_asked_for_once_more(serve, connect):
    replies = ["dog", "I can't say", "I can't say", "I can't say", "white"]
    server = serve(lambda body: chat(body, replies.pop()))
    model = connect(server.url)
    assert "I can't say" in model.complete([OPEN])[0].error
    assert model.complete([OPEN])[0].replies == (Reply("dog", None),)
    assert len(server.sent("a pet")) == 4


def test_the_schema_lists_the_letters_whose_probabilities_are_read_from_the_json(serve, connect):
    steps = [{'{"': 1}, {"answer": 1}, {'":"': 1}, {"B": 0.7, "A": 0.3}, {'"}': 1}]
    server = serve(chat_only('{"answer":"B"}', steps))
    (completion,) = connect(server.url).complete([Request("Which?", options=("cat", "dog"))])
    assert list(map(math.exp, completion.scores)) == approx([0.3, 0.7])
    schema = server.bodies[-1]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["answer"]["enum"] == ["A", "B"]


@pytest.mark.parametrize("reply", [fault(400), fault(422), fault(500, "bad json_schema")])
def test_refusing_the_schema_does_not_cost_the_log_probabilities(complete, reply):
    assert complete(refusing("dog", reply), OPEN).replies == (Reply("dog", math.log(0.5)),)


def test_refusing_log_probabilities_does_not_cost_the_schema(complete):
    def script(body):
        return fault(400) if "logprobs" in body else honouring("dog")(body)

    assert complete(script, OPEN).replies == (Reply("dog", None),)


def test_a_schema_that_is_refused_for_one_row_is_left_out(complete):
    def script(body):
        return (refusing("dog") if "a pet" in prompt_of(body) else honouring("white"))(body)

    assert complete(script, OPEN).replies[0].text == "dog"


def test_content_in_parts(complete):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "a cat?"}]}
    parts = [thought, {"type": "text", "text": "hot "}, {"type": "text", "text": "dog"}]
    assert complete(chat_only(parts), OPEN).replies == (Reply("hot dog", None),)


def test_thinking_that_shows_only_in_the_total_is_given_room_and_counted(serve, connect):
    def script(body):
        thought = min(body["max_tokens"], 500)
        reply = chat(body, "dog") if thought == 500 else chat(body, None, finish="length")
        usage = {"prompt_tokens": 40, "completion_tokens": 1, "total_tokens": 41 + thought}
        return reply | {"usage": usage}

    server = serve(script)
    model = connect(server.url)
    assert model.complete([OPEN])[0].replies == (Reply("dog", None),)
    assert (len(server.sent("a pet")), model.budget.tokens) == (1, 41 + 32 + 541)


@pytest.mark.parametrize(("context", "stated"), [(4096, None), (1024, 1024), (1024, None)])
def test_a_thought_with_no_opening_tag_gets_room_within_the_context(
    serve, connect, context, stated
):
    def script(body):
        if body["max_tokens"] + chat(body, "")["usage"]["prompt_tokens"] > context:
            return fault(400, "too many tokens")
        if body["max_tokens"] < 400:
            return chat(body, "Okay", finish="length")
        return chat(body, "Okay, a pet.</think>dog")

    server = serve(script)
    assert connect(server.url, context_tokens=stated).complete([OPEN])[0].replies[0].text == "dog"
    assert len(server.sent("a pet")) == (2 if context == (stated or 4096) else 5)
