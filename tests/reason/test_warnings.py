import subprocess
import sys

import pytest
from scripted import ScriptedModel

from wordsight.cases import Case, Solved
from wordsight.reason.language import is_foreign, warn_of_language
from wordsight.reason.truncate import fitted
from wordsight.records import Call, Item, UsedExample

T5 = "google/flan-t5-large"


def write(case):
    def prompt(examples, characters):
        return " ".join(["a long example"] * len(examples) + [case.item.text[:characters]])

    return prompt


def after_fitting(text, limit=512, examples=0):
    llm = ScriptedModel(name="llm", prompt_limit=limit)
    llm.readable = lambda text: text.encode("ascii", "ignore").decode()
    case = Case(Item(text=text))
    fitted(case, llm, write(case), [Solved(case, UsedExample("1", "", ""))] * examples)
    return case


@pytest.mark.parametrize(
    ("text", "lost"), [("难喝的咖啡", "难 喝 的 咖 啡"), ("so good \u2764\ufe0f", "\u2764")]
)
def test_lost_characters_are_a_warning(text, lost):
    assert after_fitting(text).warnings == [f"llm cannot read some of the characters: {lost}"]


def test_an_invisible_mark_is_only_a_cut():
    case = after_fitting("good\u200e coffee")
    assert case.cuts and not case.warnings


def test_cut_text_is_a_warning_and_a_dropped_example_is_not():
    cut, dropped = after_fitting("word " * 20, limit=10), after_fitting("word", 5, examples=3)
    assert cut.warnings == ["The text or description was cut to fit llm."]
    assert dropped.cuts and not dropped.warnings


@pytest.mark.parametrize(
    "text",
    [
        "Ist das eine Katze?",
        "¿Llueve?",
        "Es un gato?",
        "Est-ce un chat ?",
        "Это кошка?",
        "这是猫吗 the",
    ],
)
def test_other_languages_are_told(text):
    assert is_foreign(text)


@pytest.mark.parametrize(
    "text",
    ["Is this the café?", "Total amount", "best day ever #felizcumpleaños", "42 \U0001f600", ""],
)
def test_terse_english_is_not_foreign(text):
    assert not is_foreign(text)


@pytest.mark.parametrize(
    ("model", "prompt", "is_warned"),
    [
        (T5, "Text: Der Kaffee war schr", True),
        (T5, "Write a short caption for this image.", False),
        (f"openai:{T5}", "Der Kaffee war schrecklich", False),
        ("Qwen/Qwen3-1.7B", "Der Kaffee war schrecklich", False),
    ],
)
def test_only_an_english_model_that_read_it_gets_a_warning(model, prompt, is_warned):
    case = Case(Item(text="Der Kaffee\nwar schrecklich"), calls=[Call(model, prompt)])
    warn_of_language([case])
    assert bool(case.warnings) == is_warned


def test_plain_english_loads_no_detector():
    code = (
        "import sys; from wordsight.reason.language import is_foreign;"
        "is_foreign('What is the man holding?'); sys.exit('py3langid' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
