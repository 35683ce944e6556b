import math

import pytest
from loopback import chat, chat_only, echo, fault, prompt_of
from pytest import approx

from wordsight.errors import UsageError
from wordsight.models.protocols import LanguageModel, Request
from wordsight.records import Reply

OPEN = Request("Question: What is in the bowl?\nAnswer:", replies=1)


def closed(*options):
    return Request("Question: Which is it?\nAnswer:", options=options)


def odds(completion):
    return [math.exp(score) for score in completion.scores]


def test_nothing_is_sent_until_there_is_a_request(serve, connect):
    server = serve(chat_only("rice"))
    model = connect(server.url)
    assert model.count_tokens("a bowl of rice") > 0
    assert model.complete([]) == []
    assert server.bodies == []
    assert isinstance(model, LanguageModel)


def test_the_server_is_checked_once_and_each_question_is_one_request(serve, connect):
    server = serve(chat_only("A", [{"A": 0.9, "B": 0.1}]))
    model = connect(server.url)
    for _ in range(3):
        model.complete([OPEN, closed("cat", "dog")])
    assert len(server.bodies) == 2 + 6


def test_an_open_answer_has_the_summed_logprob_of_its_own_tokens(complete):
    tokens = ["<think>", "fried", " rice", "</think>", "Answer:", " fried", " rice", "\n", "Why"]
    steps = [{token: 0.5} for token in tokens]
    (reply,) = complete(chat_only("".join(tokens), steps), OPEN).replies
    assert reply == Reply("fried rice", approx(math.log(0.25)))


@pytest.mark.parametrize(
    "text",
    [
        "rice",
        "**rice**",
        "**Answer:** rice",
        "The answer is rice",
        "Here is my best guess:\n\nrice\n\nIt is white.",
        "<think>\nnoodles?\n</think>\n\nrice",
        "noodles?</think>rice",
    ],
)
def test_wordy_replies_give_the_short_answer(complete, text):
    assert complete(chat_only(text), OPEN).replies == (Reply("rice", None),)


def test_vllm_scores_whole_options_in_one_request(serve, connect):
    tokens = {" hateful": 0.6, " not": 0.3}
    server = serve(lambda body: chat(body, "white") if "messages" in body else echo(body, tokens))
    (completion,) = connect(server.url).complete([closed("hateful", "not hateful", "hateful")])
    assert odds(completion) == approx([0.6, 0.18, 0.6])
    assert len(server.sent("Which is it?")) == 1


def test_an_option_that_starts_another_has_to_end(complete):
    def script(body):
        return chat(body, "white") if "messages" in body else echo(body, {"\n": 0.1})

    assert odds(complete(script, closed("cat", "cat food"))) == approx([0.05, 0.025])


def test_llama_cpp_ignores_echo_so_options_get_letters(serve, connect):
    def script(body):
        reply = chat(body, "B", [{"B": 0.6, "A": 0.2, " B": 0.1, "An": 0.05, "C": 0}])
        if "prompt" in body:
            reply["choices"][0] |= {"index": 0, "text": "B"}
        return reply

    server = serve(script)
    (completion,) = connect(server.url).complete([closed("cat", "dog", "bird")])
    assert odds(completion) == approx([0.2, 0.7, 0], abs=1e-6)
    assert "A. cat\nB. dog\nC. bird\n" in prompt_of(server.bodies[-1])


def test_a_letter_is_found_behind_thoughts_and_markup(complete):
    steps = [{"A": 1}, {"?": 1}, {"**": 1}, {"B": 0.8, "A": 0.2}, {"**": 1}]
    completion = complete(chat_only("**B**", steps, reasoning_content="A?"), closed("cat", "dog"))
    assert odds(completion) == approx([0.2, 0.8])


def test_a_label_written_in_place_of_its_letter_counts(complete):
    steps = [{"A": 0.7, "The": 0.3}, {" dog": 0.9, " cat": 0.1}]
    completion = complete(chat_only("A dog", steps), closed("a cat", "a dog"))
    assert odds(completion) == approx([0.07, 0.63])


def test_a_letter_and_its_label_are_pooled(complete):
    steps = [{"B": 0.35, "yes": 0.25, "A": 0.2, "no": 0.05}]
    assert odds(complete(chat_only("B", steps), closed("yes", "no"))) == approx([0.45, 0.4])


def test_more_options_than_letters_are_told_apart_by_their_own_tokens(complete):
    options = ["red fox", "red panda", "wolf", *(f"bird {n}" for n in range(40))]
    steps = [{"red": 0.8, "wolf": 0.2}, {" panda": 0.75, " fox": 0.25}]
    completion = complete(chat_only("red panda", steps), closed(*options))
    assert odds(completion) == approx([0.2, 0.6, 0.2] + [0] * 40, abs=1e-6)


def test_options_that_are_letters_keep_their_own(complete):
    completion = complete(chat_only("A", [{"A": 0.9, "B": 0.1}]), closed("B", "A"))
    assert odds(completion) == approx([0.1, 0.9])


@pytest.mark.parametrize("text", ["A photo of something", "I cannot tell", "Z"])
def test_a_reply_that_names_no_option_is_an_error(complete, text):
    completion = complete(chat_only(text, [{text: 0.9, "B": 0.01}]), closed("cat", "dog"))
    assert (completion.scores, completion.replies) == ((), ())
    assert text in completion.error


def test_without_logprobs_the_reply_names_the_option(serve, connect):
    server = serve(chat_only("Dog."))
    request = Request("Cat or dog?", options=("cat", "dog"))
    (completion,) = connect(server.url).complete([request])
    assert (completion.scores, completion.replies) == ((), (Reply("dog", None),))
    assert prompt_of(server.bodies[-1]) == request.prompt


def test_logprobs_that_go_missing_mid_run_still_give_the_option(complete):
    def script(body):
        return chat(body, "B", None if "Which" in prompt_of(body) else [{"B": 1}])

    completion = complete(script, closed("cat", "dog"))
    assert (completion.scores, completion.replies) == ((), (Reply("dog", None),))


def test_openai_reasoning_models_get_their_own_parameters_and_room(complete):
    def script(body):
        if "max_tokens" in body:
            return fault(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        if "logprobs" in body:
            return fault(403, "You are not allowed to request logprobs from this model")
        if "temperature" in body:
            return fault(400, "Unsupported value: 'temperature'")
        enough = body["max_completion_tokens"] > 1000
        return chat(body, "rice") if enough else chat(body, "", finish="length")

    assert complete(script, OPEN).replies == (Reply("rice", None),)


def test_a_model_that_starts_to_think_mid_run_is_given_room(complete):
    def script(body):
        if "bowl" in prompt_of(body) and body["max_tokens"] < 1000:
            return chat(body, "<think>It could be", finish="length")
        return chat(body, "rice")

    assert complete(script, OPEN).replies == (Reply("rice", None),)


def test_a_template_without_a_system_role_is_served(complete):
    def script(body):
        refused = body["messages"][0]["role"] == "system"
        return fault(400, "System role not supported") if refused else chat(body, "x", [{"x": 1}])

    assert complete(script, OPEN).replies == (Reply("x", 0.0),)


def test_pictures_are_never_sent(serve, connect):
    server = serve(chat_only("rice"))
    with pytest.raises(UsageError, match="only text"):
        connect(server.url).complete([Request("Look", 1, pictures=(object(),))])
    assert not server.sent("Look")
