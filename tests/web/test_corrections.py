from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from wordsight import UsageError, Wordsight
from wordsight.files.corrections import Corrections, key_of
from wordsight.files.inputs import read_examples
from wordsight.files.results import read_results


def images_of(result):
    return [Path(image.path) for image in result.trace.images]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_saved_answers_reach_the_prompt_as_examples(results, sight, tmp_path, suffix):
    cat, coffee, rocket, _ = read_results(results)
    path = tmp_path / f"fixed{suffix}"
    Corrections(path).save(coffee, "animal", images_of(coffee))
    Corrections(path).save(rocket, "thing", [None])
    Corrections(path).save(coffee, "thing", images_of(coffee))
    examples = read_examples(path)
    assert [(each.item.id, each.answer) for each in examples] == [("b", "thing"), ("c", "thing")]
    assert examples[0].item.image == tmp_path / "photos/coffee.jpg"
    assert examples[0].item.choices == ("animal", "thing")

    models = sight.models
    taught = Wordsight(llm=models.llm, vision=models.vision, examples=path, select="random")
    result = taught.classify(images_of(cat)[0], ["animal", "thing"], text="purring")
    assert {example.id for example in result.trace.examples} == {"b", "c"}
    assert "Text: =good morning <b>all</b>\n" in result.trace.calls[-1].prompt


def test_two_reviewers_lose_nothing(results, tmp_path):
    first = next(read_results(results))
    rows = [replace(first, id=f"00{n}") for n in range(8)]
    path = tmp_path / "fixed.csv"
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda row: Corrections(path).save(row, "thing", []), rows))
    Corrections(path).remove(rows[0])
    assert Corrections(path).answers() == {key_of(row): "thing" for row in rows[1:]}


def test_a_column_that_the_user_added_is_kept(results, tmp_path):
    cat, coffee, *_ = read_results(results)
    table = Corrections(tmp_path / "fixed.csv")
    table.save(cat, "thing", [])
    header, row = table.path.read_text(encoding="utf-8").splitlines()
    table.path.write_text(f"{header},note\n{row},ask again\n", encoding="utf-8")
    table.save(coffee, "thing", [])
    assert [row["note"] for row in table.rows()] == ["ask again", ""]


def test_other_files_and_other_labels_are_refused(results, tmp_path):
    with pytest.raises(UsageError, match="not a table of corrections"):
        Corrections(tmp_path / "posts.csv")
    with pytest.raises(UsageError, match="not one of"):
        Corrections(tmp_path / "fixed.csv").save(next(read_results(results)), "animl", [])
