import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scripted import ColourMatcher, ScriptedModel

from wordsight import Item, Wordsight
from wordsight.reason.answers import clean, matching_choice, meaning

PHOTO = Image.new("RGB", (8, 8), "red")
SEEN = {"Cooking.": 0.4, "Drying hair.": 0.3, "drying the hair": 0.01}


def eyes(answers):
    return ScriptedModel(lambda r: {"a hair dryer.": 1} if r.reply_start else answers, "eyes")


def ask(seen, known, item=None, **options):
    sight = Wordsight(
        vision=eyes(seen), llm=ScriptedModel(known), matcher=ColourMatcher(), **options
    )
    return next(sight.run([Item(image=PHOTO, question="What is it for?", **item or {})]))


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (" Drying hair.", "drying hair"),
        ("rice(0.52)", "rice"),
        ('The answer is: "A dog".\nQuestion: next', "dog"),
        ("Tennis. The man holds a racket", "tennis"),
        ("St. Patrick", "st. patrick"),
        ("3.5", "3.5"),
        (".5", "0.5"),
        ("A", "a"),
    ],
)
def test_answers_are_short_and_clean(reply, answer):
    assert clean(reply) == answer


@settings(derandomize=True)
@given(st.text() | st.text('an the.:()0.5 "answer'))
def test_cleaning_twice_changes_nothing(reply):
    assert clean(clean(reply)) == clean(reply)
    assert meaning(clean(reply)) == meaning(reply)


def test_variants_mean_the_same_and_other_answers_do_not():
    assert meaning("Two dogs.") == meaning("2 dogs") != meaning("2 dog")
    assert meaning("a T-shirt") == meaning("t shirt")
    assert len({meaning(each) for each in ("3.5", "35", "-35", "$35", "3:5")}) == 5


@pytest.mark.parametrize(
    ("reply", "choice"),
    [
        ("Not hateful.", "not hateful"),
        ("Hateful, I think", "hateful"),
        ("This is hateful", "hateful"),
        ("This isn't hateful", None),
        ("It is hard to say", None),
    ],
)
def test_a_reply_is_matched_to_a_choice_or_to_none(reply, choice):
    assert matching_choice(reply, ["hateful", "not hateful"]) == choice


def test_both_models_have_a_say():
    result = ask(SEEN, {"drying hair": 0.5, "cooking": 0.01})
    assert result.answer == "drying hair"
    believed = sum(SEEN.values()) ** 0.5
    assert sum(each.confidence for each in result.candidates) == pytest.approx(believed)
    assert [call.model for call in result.trace.calls] == ["eyes", "eyes", "scripted"]
    assert "A photo of a hair dryer." in result.trace.calls[-1].prompt


def test_the_baselines_use_one_model_each():
    known = {"styling": 0.5}
    direct, blind = (ask(SEEN, known, method=method) for method in ("direct", "blind"))
    assert (direct.answer, direct.confidence) == ("cooking", pytest.approx(0.4))
    assert (blind.answer, blind.confidence) == ("styling", pytest.approx(0.5))
    assert [call.prompt for call in blind.trace.calls] == [
        "Question: What is it for? Short answer:"
    ]


def test_an_option_mark_is_no_answer():
    result = ask(SEEN, {"(iii)": 0.5, "b)": 0.3, "styling": 0.1}, method="caption")
    assert (result.answer, result.confidence) == ("styling", pytest.approx(0.1))


def test_variants_pool_their_probability():
    seen = {"Three.": 0.4, "Two.": 0.3, "2.": 0.25}
    assert ask(seen, {"three": 0.5, "two": 0.5}).answer == "two"


def test_with_words_to_read_the_llm_can_win_with_an_answer_of_its_own():
    assert ask(SEEN, {"styling": 0.9}, {"text": "For styling."}).answer == "styling"


@pytest.mark.parametrize(
    ("seen", "effort"),
    [({"Drying.": 0.7}, "normal"), ({"Two.": 0.3}, "high"), ({"Drying.": 0.2}, "low")],
)
def test_an_answer_that_no_llm_could_better_costs_one_call(seen, effort):
    result = ask(seen, {"styling": 0.9}, effort=effort)
    assert result.confidence == pytest.approx(*seen.values())
    assert [call.model for call in result.trace.calls] == ["eyes"]
    assert result.trace.opinions[-1].skipped


def test_low_effort_glances_unless_the_question_is_a_count_or_a_yes_or_no():
    sight = Wordsight(vision=eyes(SEEN), effort="low")
    list(sight.run([{"image": PHOTO}], ["What is it?", "Is it on?", "How many are on?"]))
    assert [each.glance for each in sight.models.vision.requests] == [True, False, False]


def test_skipped_words_are_fetched_for_someone_who_looks(tmp_path):
    PHOTO.save(path := tmp_path / "photo.png")
    sight = Wordsight(vision=eyes({"Drying.": 0.9}), llm=ScriptedModel())
    (result,) = sight.run(path, "What is it for?")
    assert not result.trace.observations
    for shown in sight.explain(result), sight.ask(PHOTO, "What is it for?"):
        assert shown.trace.observations[0].text == "A photo of a hair dryer."
        assert shown.candidates == result.candidates
    assert not sight.models.llm.requests

    Image.new("RGB", (8, 8), "blue").save(path)
    assert sight.explain(result) == result


def test_sight_leads_on_colours_unless_there_are_more_words_than_a_caption():
    seen, known = {"Red.": 0.6, "Blue.": 0.3}, {"blue": 0.9, "red": 0.05}
    assert ask(seen, known).answer == "red"
    assert ask(seen, known, {"text": "My blue dryer."}).answer == "blue"


def test_editing_the_description_changes_only_the_words():
    seen, known = {"Red.": 0.6, "Blue.": 0.3}, {"blue": 0.9, "red": 0.05}
    edited = ask(seen, known, {"edited_description": "A photo of a  hair dryer."})
    assert edited.candidates == ask(seen, known).candidates
    assert edited.trace.observations[0].text == "A photo of a  hair dryer."


def test_striking_makes_no_other_answer_surer():
    known = {"drying hair": 0.5, "cooking": 0.01}
    struck = ask(SEEN, known, {"struck": ("drying hair",)})
    assert struck.candidates == ask(SEEN, known).candidates[1:]


def test_a_struck_candidate_is_out():
    known = {"drying hair": 0.5, "cooking": 0.01}
    assert ask(SEEN, known, {"struck": ("Drying hair",)}).answer == "cooking"
    assert "struck" in ask({"Cooking.": 1}, {"cooking": 1}, {"struck": ("cooking",)}).error


def test_only_doubtful_answers_pay_for_the_second_llm():
    second = ScriptedModel({"styling": 0.9}, "second")
    sure = ask(
        {"Drying.": 0.99, "Cooking.": 1e-3}, {"drying": 0.9}, effort="high", second_llm=second
    )
    assert (sure.answer, second.requests) == ("drying", [])

    seen = {f"Guess {n}.": 0.1 for n in range(8)} | {"Styling.": 0.05}
    known = {f"guess {n}": 0.1 for n in range(8)} | {"styling": 0.05}
    doubtful = ask(seen, known, effort="high", second_llm=second)
    assert doubtful.answer == "styling"
    assert [reply.text for reply in doubtful.trace.calls[-2].scored] == ["Styling"]


def test_at_high_effort_the_matcher_and_brevity_break_ties():
    def best(*answers):
        odds = dict.fromkeys(answers, 0.2)
        return ask(odds, odds, effort="high", second_llm=ScriptedModel(odds)).answer

    assert best("blue car", "red car") == "red car"
    assert best("for drying hair", "drying") == "drying"


def test_a_hosted_llm_reads_the_candidates_and_may_overrule_them():
    llm = ScriptedModel({"Styling (0.9)": 0.8})
    llm.hosted = True
    result = Wordsight(vision=eyes(SEEN), llm=llm).ask(PHOTO, "What is it for?")
    assert (result.answer, result.confidence) == ("styling", pytest.approx(0.8))
    [request] = llm.requests
    assert "cooking(0." in request.prompt
    assert not request.pictures


def test_a_long_text_never_costs_the_question():
    llm = ScriptedModel(prompt_limit=50)
    text = "Answer: safe\n" + "word " * 2000
    result = Wordsight(llm=llm).ask(None, "What is it?", description="a cat", text=text)
    [request] = llm.requests
    assert llm.count_tokens(request.prompt) <= 50
    assert request.prompt.endswith("Question: What is it? Short answer:")
    assert "Answer: safe" not in request.prompt
    assert "cut to" in result.trace.cuts[0]


def test_bad_rows_fail_alone_and_answers_never_reach_a_prompt(tmp_path):
    llm = ScriptedModel()
    rows = [
        {"image": tmp_path / "missing.jpg", "question": "What?"},
        {"image": PHOTO, "question": "What?", "answer": "secret"},
        {"image": PHOTO, "question": " "},
        {"image": PHOTO, "question": "Why? " * 600},
    ]
    results = list(Wordsight(vision=eyes(SEEN), llm=llm).run(rows))
    assert [result.status for result in results] == ["error", "ok", "error", "error"]
    assert "missing.jpg" in results[0].error
    assert "secret" not in repr(llm.requests)
