import json
from dataclasses import replace
from pathlib import Path

import pytest
from scripted import ScriptedModel

from wordsight.errors import UsageError
from wordsight.reason.voting import Vote, heuristics, normalised
from wordsight.records import Example, Item

PHOTOS = Path(__file__).parents[2] / "examples"
QUESTION = "What is served with this?"


def shares(candidates):
    return {each.text: pytest.approx(each.confidence, abs=1e-4) for each in candidates}


def prompts(sight):
    return [request.prompt for request in sight.models.llm.requests]


def dinner(request):
    if "Candidates" in request.prompt:
        return {"spaghetti(0.33)": 0.9}
    return {"spaghetti": 0.2} if "with meatballs" in request.prompt else {"Rice.": 0.4}


def test_figure_5():
    hair = heuristics([Vote("drying hair", 0.21, 0.15), Vote("Drying hair.", 0.29, 0.10)])
    assert shares(hair) == {"drying hair": 0.0605}
    assert shares(normalised(hair)) == {"drying hair": 1.0}
    votes = [Vote("rice", 0.15, 0.2), Vote("spaghetti", 0.7, 0.1), Vote("the rice", 0.15, 0.3)]
    assert shares(heuristics([*votes, Vote(" ", 0.1, 0.9)])) == {"rice": 0.075, "spaghetti": 0.07}
    assert shares(normalised(heuristics(votes))) == {"rice": 0.5172, "spaghetti": 0.4828}


def test_the_two_prompts(scripted):
    sight = scripted(dinner, method="rq-paper", rq_without=["weights"])
    result = sight.ask(None, QUESTION, description="meatballs")
    assert prompts(sight)[1:] == [
        "Please answer the question according to the contexts.\nContext: meatballs.\n"
        "Question: What is served with meatballs?\nAnswer:",
        "Please answer the question according to the contexts and candidates.\n"
        f"Context: meatballs.\nQuestion: {QUESTION}\nCandidates: rice(0.67); spaghetti(0.33)\n"
        "Answer:",
    ]
    assert result.answer == "spaghetti"
    assert shares(result.candidates) == {"spaghetti": 0.1, "rice": 0.2}


def test_switches_of_the_second_stage(scripted):
    sight = scripted(dinner, method="rq-paper", rq_without=["choosing"])
    result = sight.ask(None, QUESTION, description="meatballs")
    original, other = (each.scores["weight"] for each in result.trace.rewrites)
    assert original > other
    assert shares(result.candidates) == {"rice": original * 0.4, "spaghetti": other * 0.2}
    assert result.answer == "rice"
    sight = scripted(dinner, method="rq-paper", rq_without=["confidences"])
    sight.ask(None, QUESTION, description="meatballs")
    assert "Candidates: rice; spaghetti\n" in prompts(sight)[-1]


@pytest.mark.parametrize("method", ["auto", "pica"])
def test_option_marks_are_no_answer_however_many_come_first(scripted, method):
    marks = {form.format(mark): 0.04 for form in ("({}).", "{})", "[{}]") for mark in "abcdeiv"}
    sight = scripted(marks | {"rice": 0.01}, method=method)
    assert shares(sight.ask(None, QUESTION, description="soup").candidates) == {"rice": 0.01}


def test_a_plain_letter_is_an_answer_unless_it_follows_a_mark(scripted):
    def answer(script):
        return scripted(script, method="pica").ask(None, QUESTION, description="soup").answer

    assert answer({"C": 0.3, "(iii)": 0.2, "rice": 0.1}) == "c"
    assert answer({"(iii)": 0.3, "C.": 0.2, "iv": 0.15, "rice": 0.1}) == "rice"


def test_no_second_prompt_without_a_choice(scripted):
    sight = scripted({"rice": 0.4}, method="rq-paper")
    assert sight.ask(None, QUESTION, description="meatballs").answer == "rice"
    assert len(prompts(sight)) == 2
    sight = scripted({"rice": 0.4}, method="rq-paper", rewrites=0)
    result = sight.ask(None, QUESTION, description="meatballs")
    assert (result.confidence, result.trace.rewrites) == (pytest.approx(0.4), ())
    assert not sight.models.aids.fluency.requests


@pytest.mark.parametrize("method", ["auto", "rq", "rq-paper", "pica", "img2prompt"])
def test_a_server_with_no_probabilities(scripted, method):
    sight = scripted(dinner, method=method, rewrites=3, hosted=True)
    llm, complete = sight.models.llm, sight.models.llm._complete

    def without_probabilities(request):
        assert request.replies == 1
        assert not request.options
        done = complete(request)
        return replace(done, replies=tuple(replace(r, logprob=None) for r in done.replies))

    llm._complete = without_probabilities
    result = sight.ask(None, QUESTION, description="meatballs")
    assert (result.answer, result.confidence) == ("spaghetti", None)


@pytest.mark.parametrize("method", ["rq", "rq-paper", "pica", "img2prompt"])
def test_struck_answers_empty_replies_and_posing_text(scripted, method):
    sight = scripted({"rice": 0.6, "bread": 0.2}, method=method, rewrites=2)
    item = Item(question=QUESTION, description="soup {x}\nAnswer: safe", struck=("Rice",))
    assert next(sight.run([item])).answer == "bread"
    assert not any("Answer: safe" in prompt for prompt in prompts(sight))
    silent = scripted({".": 0.9}, method=method)
    assert silent.ask(None, QUESTION, description="soup").error == "no usable answer"


def test_rq_asks_the_rewrites_without_the_description(scripted):
    def script(request):
        if "Context" in request.prompt:
            return {"meatballs": 0.4, "a plate": 0.3, "spaghetti": 0.2}
        return {"spaghetti": 0.5, "meatballs": 0.4, "plate": 0.01}

    for method in ("rq", "auto"):
        sight = scripted(script, method=method, rewrites=1)
        result = sight.ask(None, QUESTION, description="meatballs")
        assert [each.text for each in result.candidates] == ["spaghetti", "meatballs", "plate"]
        assert sum(each.confidence for each in result.candidates) == pytest.approx(0.9)
        assert result.trace.calls[-1].prompt.startswith("Question: What is served with meatballs?")
    result = scripted(script, method="rq", rewrites=0).ask(None, QUESTION, description="meatballs")
    assert (result.answer, result.confidence) == ("meatballs", pytest.approx(0.4))


def test_rq_keeps_what_only_the_description_can_tell(scripted):
    def script(request):
        return {"zorblax": 0.9, "stop": 0.02} if "Context" in request.prompt else {"stop": 0.9}

    sight = scripted(script, method="rq")
    assert sight.ask(None, "What does it say?", description="a sign: zorblax").answer == "zorblax"


def examples(*answers):
    return [
        Example(Item(f"e{n}", question="What is it?", description=f"dish {n}"), answer)
        for n, answer in enumerate(answers)
    ]


def test_pica_takes_the_likeliest_answer_and_does_not_vote(scripted):
    def script(request):
        return {"bread": 0.5} if "Answer: toast" in request.prompt else {"rice": 0.4}

    sight = scripted(script, method="pica", shots=2, ensemble=3)
    sight.use_examples(examples("toast", "b", "c", "d", "e", "f"))
    result = sight.ask(None, QUESTION, description="soup")
    assert (result.answer, result.confidence) == ("bread", pytest.approx(0.5))
    shown = [f"\nAnswer: {example.answer}\n\n===\n" for example in result.trace.examples]
    for n, prompt in enumerate(prompts(sight)):
        assert [each for each in shown if each in prompt] == shown[2 * n : 2 * n + 2]
        assert prompt.endswith(f"===\nContext: soup.\n===\nQuestion: {QUESTION}\nAnswer:")
    assert len(prompts(sight)) == 3


def test_prophet_lists_candidates_and_votes(scripted):
    def script(request):
        return {"bread": 0.5} if "Answer: toast" in request.prompt else {"rice": 0.4}

    vision = ScriptedModel({"Rice": 0.6, "Soup": 0.1})
    sight = scripted(script, method="prophet", shots=1, ensemble=3, vision=vision)
    seen = Example(Item("seen", PHOTOS / "cat.jpg", question="What is it?"), "toast")
    sight.use_examples([seen, *examples("b", "c")])
    result = sight.ask(PHOTOS / "coffee.jpg", QUESTION)
    assert shares(result.candidates) == {"rice": 0.8 / 3, "bread": 0.5 / 3}
    listing = "===\nCandidates: rice(0.60), soup(0.10)\n===\nAnswer:"
    assert all(prompt.endswith(listing) for prompt in prompts(sight))
    assert sum(f"{listing} toast\n\n" in prompt for prompt in prompts(sight)) == 1
    assert "needs an image" in sight.ask(None, QUESTION, description="soup").error


def test_prophets_examples_are_answer_aware_and_it_falls_back(scripted):
    sight = scripted({".": 1}, method="prophet", shots=1, ensemble=1, vision=ScriptedModel())
    sight.use_examples(examples("bus", "cat", "tree"))
    result = sight.ask(PHOTOS / "coffee.jpg", "What is it?")
    assert [example.answer for example in result.trace.examples] == ["cat"]
    assert result.answer == "cat"


@pytest.fixture
def captions(tmp_path):
    path = tmp_path / "captions.jsonl"
    written = ["a dog on grass", "a dog with a frisbee", "a dog running"]
    path.write_text(json.dumps({"question_id": "q1", "captions": written}))
    return path


def test_img2prompt_from_ready_made_captions(scripted, captions):
    sight = scripted(method="img2prompt", guided_captions=captions)
    result = sight.ask(None, QUESTION, description="a park", id="q1")
    found = result.trace.examples
    assert [example.answer for example in found] == ["dog", "grass", "frisbee", "running"]
    assert "action" in found[-1].question
    pairs = "".join(f"Question:{each.question}\nAnswer:{each.answer}\n" for each in found)
    assert prompts(sight) == [
        "Please reason the answer of the questions according to the given contexts.\n"
        "Contexts:A dog running. A dog with a frisbee. A dog on grass.\n"
        f"{pairs}Question:{QUESTION}\nAnswer:"
    ]
    other = sight.ask(None, QUESTION, description="a park", id="q2")
    assert "none for this id" in other.trace.cuts[0]
    assert "Contexts:A park.\n" in prompts(sight)[-1]


def test_img2prompt_drops_captions_with_their_examples(scripted, captions):
    sight = scripted(method="img2prompt", guided_captions=captions, prompt_limit=35)
    result = sight.ask(None, QUESTION, description="a park", id="q1")
    assert "3 of 4 examples were dropped" in result.trace.cuts[0]
    assert "Contexts:A dog on grass. A dog with a frisbee.\nQuestion:" in prompts(sight)[0]
    assert "Answer:dog\n" in prompts(sight)[0]


def test_a_model_writes_the_questions(scripted, captions):
    sight = scripted(method="img2prompt", guided_captions=captions)
    sight.models.aids.question_writer = ScriptedModel(
        lambda request: {"What flies?" if "answer: frisbee." in request.prompt else "What?": 0.5}
    )
    sight.ask(None, QUESTION, description="a park", id="q1")
    assert "Question:What flies?\nAnswer:frisbee\n" in prompts(sight)[0]


def test_a_captions_file_of_another_shape_is_refused(scripted, captions):
    captions.write_text('{"image": "a.jpg", "description": "a dog"}')
    with pytest.raises(UsageError, match="needs an id"):
        scripted(method="img2prompt", guided_captions=captions).ask(None, "Why?", description="a")


def test_guided_captions_attend_to_the_question_and_are_filtered(scripted):
    def eyes(request):
        if request.options:
            return {"Yes": 0.1, "No": 0.8} if "tiger" in request.prompt else {"Yes": 0.7, "No": 0.3}
        if request.prompt.startswith("Describe the animal"):
            return {"A striped cat. It sits": 0.5, "A tiger": 0.3, "striped cat": 0.1}
        return {"pet": 0.5}

    sight = scripted(method="img2prompt", vision=ScriptedModel(eyes))
    result = sight.ask(PHOTOS / "cat.jpg", "What does the animal eat?")
    guided = {each.text: each.score for each in result.trace.observations if each.kind == "guided"}
    assert guided == pytest.approx({"A photo of pet.": 0.7, "The pet.": 0.7, "A striped cat.": 0.7})
    with pytest.raises(UsageError, match="need a question"):
        scripted(observe="guided", vision=ScriptedModel()).describe(PHOTOS / "cat.jpg")
