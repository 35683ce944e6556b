import pytest

from wordsight.evaluation.metrics import answers


def ten(answer, times):
    return [answer] * times + ["something else"] * (10 - times)


@pytest.mark.parametrize(("matches", "score"), [*enumerate([0, 0.3, 0.6, 0.9, 1, 1])])
def test_soft_accuracy_by_number_of_matches(matches, score):
    assert answers.official_accuracy("kite", ten("kite", matches)) == pytest.approx(score)


@pytest.mark.parametrize(
    ("prediction", "reference", "equal"),
    [
        ("An Owl!", "owl", True),
        ("seven", "7", True),
        ("twelve", "12", False),
        ("none", "zero", True),
        ("ice-cream", "ice cream", True),
        ("icecream", "ice-cream", False),
        ("a - b-c", "bc", True),  # a mark with a space beside it is deleted everywhere
        ("25,000", "25000", True),
        ("0.75", "075", False),
        ("d.c.", "dc", True),
        ("7:15", "7 15", False),
        ("isnt", "isn't", True),
        ("couldnt've", "couldn'tve", True),
        ("its", "it's", False),
        ("were", "we're", False),
        ("fire\ttruck", "fire truck", True),
        ("kites", "kite", False),
    ],
)
def test_normalisation(prediction, reference, equal):
    assert answers.official_accuracy(prediction, ten(reference, 6)) == equal


def test_official_rules_skip_normalisation_when_everyone_agrees():
    assert answers.official_accuracy(" no\n", ten("no", 10)) == 1
    assert answers.official_accuracy("No.", ten("no", 10)) == 0
    assert answers.normalised_accuracy("No.", ten("no", 10)) == 1


@pytest.mark.parametrize(
    ("shape", "answer", "shaped"),
    [
        (answers.with_digits, "Three.", "3"),
        (answers.with_digits, "A T-shirt.", "t-shirt"),
        (answers.with_digits, "A", "a"),
        (answers.with_digits, "None", "none"),
        (answers.with_number_words, "3.", "three"),
        (answers.with_number_words, "Route 3", "route 3"),
        (answers.stemmed, "Riding horses.", "ride horse"),
        (answers.stemmed, "fishing", "fish"),
        (answers.stemmed, "spring", "spring"),
        (answers.stemmed, "glass", "glass"),
        (answers.stemmed, "Two years", "2 years"),
        (answers.stemmed, "stuffed animals", "stuffed animal"),
    ],
)
def test_shaping(shape, answer, shaped):
    assert shape(answer) == shaped
