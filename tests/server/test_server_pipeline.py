import pytest
from loopback import chat, chat_only, prompt_of

from wordsight import Wordsight
from wordsight.errors import RunStoppedError


def sight(server, **options):
    return Wordsight(llm="openai:big", base_url=server.url, **options)


def rows(count):
    return [{"description": f"photo {n}", "question": "What is it?"} for n in range(count)]


def test_a_budgeted_run_resumes_to_the_end_and_pays_for_no_reply_twice(serve):
    server = serve(chat_only("rice"))
    stops = 0
    for _ in range(10):
        try:
            results = list(sight(server, max_requests=5).run(rows(10)))
        except RunStoppedError:
            stops += 1
    assert [result.answer for result in results] == ["rice"] * 10
    assert (stops, len(server.sent("photo")), len(server.bodies)) == (2, 10, 20)


def test_an_empty_reply_is_not_cached(serve):
    replies = ["rice", "", ""]
    server = serve(lambda body: chat(body, replies.pop() if "photo" in prompt_of(body) else "x"))
    results = [next(sight(server).run(rows(1))) for _ in range(2)]
    assert [(r.status, r.answer) for r in results] == [("error", None), ("ok", "rice")]


def test_labels_have_a_confidence_only_where_the_server_gives_logprobs(serve):
    scripts = [chat_only("B", [{"B": 0.75, "A": 0.25}]), chat_only("Dog."), chat_only("No idea")]
    scored, named, neither = (
        sight(serve(script)).classify(None, ["cat", "dog"], description="a pet")
        for script in scripts
    )
    assert (scored.answer, round(scored.confidence, 3)) == ("dog", 0.75)
    assert (named.answer, named.confidence) == ("dog", None)
    assert (neither.status, neither.answer) == ("error", None)


def test_a_long_text_is_cut_to_the_stated_context(serve):
    server = serve(chat_only("rice", context=1024))
    row = {"description": "word " * 2000}
    assert "truncated" in sight(server).ask(None, "What is it?", **row).error
    fitted = sight(server, context_tokens=1024).ask(None, "What is it?", **row)
    assert fitted.answer == "rice"
    assert fitted.trace.cuts


def test_half_an_emoji_does_not_fail_its_row(serve):
    result = sight(serve(chat_only("rice"))).ask(None, "What \ud83d?", description="lunch \ud83d")
    assert result.answer == "rice"


@pytest.mark.parametrize(("reply", "answer"), [("69,20 €", "69.20"), ("Unanswerable.", None)])
def test_a_typed_answer_is_a_span_or_null(serve, reply, answer):
    asking = sight(serve(chat_only(reply)))
    result = asking.ask(None, "What is the total?", type="number", text="Tax 3,92\nTotal 69,20")
    assert (result.status, result.answer, result.warnings) == ("ok", answer, ())
