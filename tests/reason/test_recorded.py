import json

import pytest
from recording import RECORDED, SETUPS, key, record


@pytest.mark.parametrize("hosted", [False, True])
@pytest.mark.parametrize("setup", SETUPS)
def test_prompts_and_answers_are_as_recorded(setup, hosted):
    assert record(setup, hosted) == json.loads(RECORDED.read_bytes())[key(setup, hosted)]
