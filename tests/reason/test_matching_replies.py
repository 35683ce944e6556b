import pytest

from wordsight.reason.answers import clean, matching_choice

PAPER = ["hateful", "not"]


@pytest.mark.parametrize("name", ["Prof. Smith", "Capt. James Cook", "Warner Bros. Studios"])
def test_an_abbreviation_does_not_end_an_answer(name):
    assert clean(name) == clean(f"{name}. It says so.") == name.lower()


@pytest.mark.parametrize(
    ("reply", "choices", "choice"),
    [
        ("I cannot determine whether this is hateful.", ["hateful", "harmless"], None),
        ("Let me check whether this is hateful.\nAnswer: harmless", ["hateful", "harmless"], None),
        ("No image was provided.", ["yes", "no"], None),
        ("No idea", ["yes", "no"], None),
        ("Not sure", PAPER, None),
        ("No, a cat.", ["yes", "no"], "no"),
        ("no it is not", ["yes", "no"], "no"),
        ("Not hateful", PAPER, "not"),
        ("No parking here", ["no parking", "stop"], "no parking"),
    ],
)
def test_a_reply_that_only_mentions_a_label_does_not_name_it(reply, choices, choice):
    assert matching_choice(reply, choices) == choice


@pytest.mark.parametrize(
    ("reply", "choice"),
    [
        ("1", "hateful"),
        ("2.", "not"),
        ("(2)", "not"),
        ("Answer: 1", "hateful"),
        ("2. Not", "not"),
        ("1. Not", None),
        ("3", None),
        ("0", None),
        ("1.5", None),
        ("2 women", None),
    ],
)
def test_a_number_names_the_label_that_the_prompt_gave_it(reply, choice):
    assert matching_choice(reply, PAPER[::-1], numbered=PAPER) == choice


def test_a_number_names_nothing_without_a_list_or_once_its_label_is_struck():
    assert matching_choice("1", PAPER) is None
    assert matching_choice("1", ["not"], numbered=PAPER) is None
