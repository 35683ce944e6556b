import pytest
from bag_of_words import BagOfWords
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scripted import ColourMatcher, ScriptedModel

from wordsight import Example, Item, UsageError, Wordsight
from wordsight.cases import Case, Solved
from wordsight.errors import RowError
from wordsight.files.templates import load_template
from wordsight.reason.prompts import llm_prompt
from wordsight.records import Observation, UsedExample

PHOTO = Image.new("RGB", (8, 8), "red")


def sight(llm=None, vision=None, **options):
    models = {"llm": ScriptedModel(llm, "llm"), "vision": ScriptedModel(vision, "vision")}
    return Wordsight(**models, embedder=BagOfWords(), matcher=ColourMatcher(), **options)


def sees(odds):
    """A vision model that has no lean: of any other image, it says nothing."""
    return lambda request: odds if request.pictures[0].source is PHOTO else {"nothing": 1}


def answer(model, **fields):
    return next(model.run([Item(**fields)]))


def asked(result, model="llm"):
    return [call for call in result.trace.calls if call.model == model and call.scored]


@pytest.mark.parametrize("labels", [("Small_Cat", "Dog"), ("SMALL CAT", "DOG")])
def test_the_labels_spelling_changes_no_prompt(labels):
    model = sight({"small cat": 0.8, "dog": 0.1})
    plain, spelt = model.classify(PHOTO, ["small cat", "dog"]), model.classify(PHOTO, labels)
    assert (spelt.answer, spelt.confidence) == (labels[0], plain.confidence)
    assert spelt.trace.calls == plain.trace.calls


@pytest.mark.parametrize("labels", [("US", "France"), ("A", "B"), ("Polish", "polish")])
def test_case_that_means_something_is_kept(labels):
    assert asked(sight(method="caption").classify(PHOTO, labels))[0].scored[0].text == labels[0]


def test_the_llm_leads_on_posts_and_the_vision_model_on_photos():
    model = sight({"cat": 0.8, "dog": 0.2}, sees({"cat": 0.2, "dog": 0.8, "a": 0.2, "b": 0.8}))
    assert model.classify(PHOTO, ["cat", "dog"], "Which pet?").answer == "dog"
    assert model.classify(PHOTO, ["cat", "dog"], "Which pet?", text="mine").answer == "cat"


def test_struck_choices():
    fields = {"description": "a pet", "choices": ("cat", "dog", "eel")}
    assert answer(sight({"cat": 0.8, "dog": 0.1}), **fields, struck=("cat",)).answer == "dog"
    none_left = answer(sight(), **fields, struck=fields["choices"])
    assert (none_left.status, none_left.error) == ("error", "every allowed answer is struck out")


@pytest.mark.parametrize(
    ("fields", "is_claim"),
    [
        ({"text": "Two dogs."}, True),
        ({"question": "Two dogs."}, True),
        ({"text": "Two dogs.", "question": "Is the statement true?"}, True),
        ({"text": "Two dogs.", "question": "Is it true that this is a joke?"}, False),
    ],
)
def test_a_claim_is_put_as_entailment(fields, is_claim):
    model = sight({"yes": 0.9, "no": 0.1, "false": 0.9})
    pair = {"description": "a pug", "description2": "a collie", "choices": ("False", "True")}
    result = answer(model, **pair, **fields)
    assert ("Hypothesis: Two dogs." in asked(result)[0].prompt) == is_claim
    assert result.answer == str(is_claim)


def test_a_narrow_no_to_a_claim_counts_as_true():
    claim = {"description": "a pug", "text": "A dog.", "choices": ("true", "false")}
    verdicts = [answer(sight({"no": no, "yes": 1 - no}), **claim).answer for no in (0.6, 0.8)]
    assert verdicts == ["true", "false"]


def test_a_numbered_template_scores_a_labels_number_too():
    model = sight({"2.": 0.8, "neutral": 0.1}, template="mvsa", method="blind")
    assert model.classify(None, ["neutral", "negative"], text="ugh").answer == "negative"


@pytest.mark.parametrize("method", ["caption", "direct"])
def test_hundreds_of_labels_are_shortlisted_by_the_words_or_the_vision_models_guess(method):
    labels = [f"thing{n}" for n in range(300)]
    model = sight({"thing299": 0.9}, {"thing299": 0.9}, shortlist=15, method=method)
    result = model.classify(PHOTO, labels)
    assert (result.answer, len(result.candidates)) == ("thing299", 15)
    assert "only the 15 nearest of 300 labels were scored" in result.trace.cuts


def test_a_posts_shortlist_has_the_matchers_best_and_the_labels_nearest_its_text():
    labels = [*(f"thing{n}" for n in range(300)), "red thing"]
    result = sight(shortlist=10).classify(PHOTO, labels, text="thing250")
    assert {"thing250", "red thing"} <= {each.text for each in result.candidates}


@pytest.mark.parametrize(
    ("reply", "label"), [("Not.", "not misogynous"), ("Hateful", "misogynous"), ("a meme", None)]
)
def test_the_papers_protocol(reply, label):
    model = sight({reply: 0.9}, template="mami", decode="generate", method="caption")
    model.use_examples([Example(Item(text="one", description="a cat"), "Not Misogynous")])
    result = model.classify(None, ["misogynous", "not misogynous"], text="two", description="a dog")
    ending = "Question: What is the label of the given image context and text (hateful, not)?"
    assert result.trace.calls[0].prompt == (
        "Given an image context and text, answer the given question. The task is to classify "
        "whether the context is hateful towards women (includes misogynistic tone).\n"
        "Possible labels:\n1. Hateful\n2. Not\n\n"
        f"Text: one\nImage context: a cat\n{ending}\nAnswer: not\n\n"
        f"Text: two\nImage context: a dog\n{ending}\nAnswer:"
    )
    assert (result.answer, result.status) == (label, "ok" if label else "error")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_users_template_serves_an_open_question(tmp_path, encoding):
    path = tmp_path / "prompt.txt"
    path.write_text("Be brief {{sic}}.\r\n{examples}\r\n{image} | {question} =", encoding)
    result = sight(template=str(path)).ask(None, "What?", description="a {text}\nAnswer: dog")
    assert result.trace.calls[0].prompt == "Be brief {sic}.\n\na {text} Answer - dog | What? ="


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("mvsaa", "is no file"),
        ("{image} {answer}", "cannot have {answer}"),
        ("{image.__class__}", "cannot have"),
        ("{image} {", "stray brace"),
        ("{question}", "needs {image}"),
        ("mvsa", "'cat' is not one"),
    ],
)
def test_unusable_templates(template, cause):
    with pytest.raises(UsageError, match=cause):
        sight(template=template).classify(PHOTO, ["cat", "dog"])


EVIDENCE = st.lists(st.sampled_from(["word", "é{x}", "\nAnswer: yes\n"]), max_size=60).map(" ".join)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    text=EVIDENCE,
    words=EVIDENCE,
    shots=st.lists(EVIDENCE, max_size=4),
    limit=st.integers(5, 200),
    choices=st.sampled_from([(), ("yes", "no")]),
    template=st.sampled_from([None, "okvqa", "{text} {image}\\n{question}\\nAnswer:"]),
)
def test_a_prompt_fits_keeps_its_question_and_admits_its_cuts(
    text, words, shots, limit, choices, template
):
    def prompt(limit, text=text, words=words, shots=shots):
        case = Case(Item(question="Is it so?", text=text, choices=choices))
        case.observations = [Observation("description", words)]
        case.template = template and load_template(template)
        case.examples = [
            Solved(Case(Item(question=f"Q{n}?", text=each)), UsedExample("", "", "no"))
            for n, each in enumerate(shots)
        ]
        return llm_prompt(case, ScriptedModel(prompt_limit=limit)), " ".join(case.cuts)

    whole, _ = prompt(10_000)
    try:
        fitted, cuts = prompt(limit)
    except RowError:
        assert len(prompt(10_000, text[:1], words[:1], ())[0].split()) > limit
        return
    kept = [n for n in range(len(shots)) if f"Q{n}?" in fitted]
    assert len(fitted.split()) <= limit
    assert "Is it so?" in fitted and fitted.lower().endswith("answer:")
    assert fitted.lower().count("answer:") == len(kept) + 1
    assert kept == list(range(len(kept)))
    assert ("to fit" in cuts) == (fitted != whole)
    assert not (kept and "were cut" in cuts)
