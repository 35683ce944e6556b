import math
import random
import re
from itertools import pairwise

import pytest
from scripted import ScriptedModel
from spacy.tokens import Doc
from spacy.vocab import Vocab

from wordsight import Wordsight
from wordsight.errors import UsageError
from wordsight.models.text.parsers.dependencies import parse_of
from wordsight.models.text.parsers.loading import load_parser
from wordsight.reason.rewriting.search import score
from wordsight.render.terminal import render_result
from wordsight.settings import make_settings

QUESTION = "What unpleasant emotion does this weather phenomenon often cause?"
DESCRIPTION = "clouds and lightning over a clock tower"
REWRITE = "What unpleasant emotion does clouds and lightning often cause?"


def rewrites(sight, question=QUESTION, description=DESCRIPTION):
    result = sight.ask(None, question, description=description)
    assert result.error is None
    return result.trace.rewrites


def texts(*arguments):
    return [each.text for each in rewrites(*arguments)]


@pytest.mark.parametrize("method", ["rq", "rq-paper"])
def test_the_papers_example_with_real_models(method):
    result = Wordsight(method=method, llm=ScriptedModel()).ask(
        None, QUESTION, description=DESCRIPTION
    )
    assert REWRITE in [each.text for each in result.trace.rewrites]
    assert "does [clouds and lightning] often cause? (weight" in render_result(result, True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What is this used for?", {("NP", "this"), ("VP", "used")}),
        (QUESTION, {("NP", "this weather phenomenon"), ("VP", "cause")}),
        ("What colour is the man's hat?", {("NP", "the man"), ("NP", "the man's hat")}),
        ("Why is it so wet?", {("NP", "it"), ("ADJP", "so wet")}),
        (
            "a man rides a horse",
            {("NP", "a man"), ("NP", "a horse"), ("VP", "rides a horse"), ("VP", "rides")},
        ),
        (
            "a cat on a mat",
            {("NP", "a cat"), ("NP", "a mat"), ("NP", "a cat on a mat"), ("PP", "on a mat")},
        ),
    ],
)
def test_phrases_and_their_types(text, expected):
    (parse,) = load_parser("built-in").parse([text])
    assert {(phrase.kind, phrase.text) for phrase in parse.phrases} == expected


def test_phrases_from_a_dependency_tree():
    document = Doc(
        Vocab(),
        words=["a", "cat", "on", "a", "mat"],
        heads=[1, 1, 1, 4, 2],
        deps=["det", "ROOT", "prep", "det", "pobj"],
        pos=["DET", "NOUN", "ADP", "DET", "NOUN"],
    )
    assert [(phrase.kind, phrase.text) for phrase in parse_of(document).phrases] == [
        ("NP", "a cat on a mat"),
        ("NP", "a cat"),
        ("PP", "on a mat"),
        ("NP", "a mat"),
    ]
    with pytest.raises(UsageError, match="no spaCy pipeline 'nothing'"):
        load_parser("nothing")


def test_equation_one():
    def scored(**options):
        return score(-1.0, 0.7, make_settings(method="rq-paper", **options))

    assert scored() == pytest.approx(1.9 * math.exp(-0.3) * 0.7)
    assert scored(rq_beta=2, rq_alpha=1) == pytest.approx(1.9 * math.exp(-1) * 0.49)
    assert scored(rq_without=["fluency"]) == pytest.approx(1.9 * 0.7)
    assert scored(rq_without=["integrity"]) == pytest.approx(1.9 * math.exp(-0.3))
    assert scored(rq_filters=["gate"]) == 0


def test_rho_rejects_what_is_not_fluent(scripted):
    def found(**options):
        sight = scripted(method="rq-paper", rewrites=20, awkward=["does a clock tower"], **options)
        return any("does a clock tower" in text for text in texts(sight))

    assert not found()
    assert found(rq_rho=1.9)
    assert found(rq_without=["fluency"])


def test_syntactic_invariance_decides(scripted):
    def kinds(**options):
        found = rewrites(scripted(method="rq-paper", rewrites=20, **options))
        return {each.scores["syntax"] for each in found}

    assert kinds() == {1}
    assert kinds(rq_without=["syntax"]) == {0, 1}


def test_depth_and_the_authors_filters(scripted):
    def found(**options):
        sight = scripted(method="rq-paper", rewrites=20, rq_rho=1.9, **options)
        return texts(sight, "Why is the man holding this?", "a skier with poles")

    assert "Why is a skier holding poles?" in found()
    assert "Why is a skier holding poles?" not in found(rq_depth=1)
    assert "Why is poles holding this?" in found(rq_depth=1)
    assert "Why is poles holding this?" not in found(rq_depth=1, rq_filters=["longer"])
    sight = scripted(method="rq-paper", rq_filters=["rarer"])
    assert texts(sight, "What is the giraffe for?", "a man") == ["What is the giraffe for?"]


def test_only_what_points_is_replaced_by_default(scripted):
    found = texts(scripted(method="rq"), "Can a child lift this?", "A photo of a piano.")
    assert found == ["Can a child lift this?", "Can a child lift a piano?"]


def test_long_input_is_bounded_and_the_trace_says_so(scripted):
    sight = scripted(method="rq-paper", prompt_limit=10**6)
    result = sight.ask(None, "What is this? " * 50, description="a cat")
    assert len(result.trace.rewrites) == 1
    assert "not rewritten" in result.trace.cuts[0]
    result = sight.ask(None, "What is this?", description="a cat on a mat. " * 6000)
    assert "first 2,000 characters" in result.trace.cuts[0]


WORDS = (
    "what is this the a man dog's red kite holding on of and it they near two pizza , ? . "
    "{x} Answer: 猫 🙂 don't \\1 RIDING \n"
)


@pytest.mark.parametrize("method", ["rq", "rq-paper"])
def test_properties_of_rewrites_of_random_sentences(scripted, method):
    chance = random.Random(5)

    def sentence():
        return " ".join(chance.choices(WORDS.split(" "), k=chance.randint(2, 14))) + " this"

    rows = [{"question": sentence(), "description": sentence()} for _ in range(150)]
    sight = scripted(method=method, rewrites=4, rq_depth=3)
    results = [result.trace.rewrites for result in sight.run(rows)]
    for row, (original, *others) in zip(rows, results, strict=True):
        assert original.text == " ".join(row["question"].split())
        assert len({each.text.casefold() for each in [original, *others]}) == 1 + len(others) <= 5
        assert sum(each.scores["weight"] for each in [original, *others]) == pytest.approx(1)
        scores = [each.scores["score"] for each in others]
        assert scores == sorted(scores, reverse=True)
        assert all(value > 1.9 - sight.settings.rq_rho for value in scores)
        for each in others:
            ends = [0, *(end for span in each.spans for end in span), len(each.text)]
            pieces = [each.text[a:b] for a, b in pairwise(ends)]
            assert 1 <= len(each.spans) <= 3
            assert re.fullmatch(".+".join(map(re.escape, pieces[::2])), original.text)
            assert all(
                new.lower() in " ".join(row["description"].lower().split()) for new in pieces[1::2]
            )
    assert sum(len(found) > 1 for found in results) > 40
    backwards = [result.trace.rewrites for result in sight.run(rows[::-1])]
    assert backwards[::-1] == results
