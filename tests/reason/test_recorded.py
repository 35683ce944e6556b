import json

import pytest
from recording import RECORDED, SETUPS, key, record

from wordsight import UsageError, Wordsight


@pytest.mark.parametrize("hosted", [False, True])
@pytest.mark.parametrize("setup", SETUPS)
def test_prompts_and_answers_are_as_recorded(setup, hosted):
    assert record(setup, hosted) == json.loads(RECORDED.read_bytes())[key(setup, hosted)]


def test_a_server_is_asked_each_rewrite():
    prompts = record("auto with rewrites", hosted=True)["open"]["prompts"]
    assert sum("What does a striped cat eat?" in prompt for prompt in prompts) == 1


@pytest.mark.parametrize("method", ["rq-paper", "pica", "img2prompt", "prophet"])
def test_a_papers_method_keeps_its_own_prompt_with_choices(method):
    prompts = [each for each in record(method, False)["closed"]["prompts"] if each[:4] == "llm:"]
    assert prompts
    assert all(each.startswith("llm: Please ") and "tea, hay\n" in each for each in prompts)


@pytest.mark.parametrize(
    ("method", "option"),
    [("pica", {"template": "okvqa"}), ("direct", {"rewrites": 2}), ("auto", {"ensemble": 3})],
)
def test_what_a_method_cannot_do_is_refused_by_name(method, option):
    with pytest.raises(UsageError, match=f"{method} cannot use --{min(option)}"):
        Wordsight(method=method, **option)
