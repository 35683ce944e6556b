"""Whatever a command does, one call does."""

import csv
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet
import pytest

from wordsight import Item, UsageError, Wordsight
from wordsight.files.results import read_results
from wordsight.files.tables.reading import open_table
from wordsight.records import Variable

PETS = [{"description": f"pet {n}", "pet": ("cat", "dog", "")[n % 3]} for n in range(6)]
PET = Variable("pet", "Which pet?", ("cat", "dog"), column="pet")


def csv_rows(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_output_is_written_at_once_and_resumed(make_sight):
    make_sight().classify_all("photos", ["cat", "dog"], limit=2, output="o.csv")
    assert list(csv_rows("o.csv")[0])[:4] == ["id", "image", "answer", "confidence"]
    again = make_sight().classify_all("photos", "cat,dog", output=["o.csv", Path("o.jsonl")])
    assert (again.tally.reused, [result.answer for result in again]) == (2, ["cat"] * 3)
    with pytest.raises(UsageError, match="other labels"):
        make_sight().classify_all("photos", ["cat", "eel"], output="o.csv")
    make_sight().classify_all("photos", ["dog", "eel"], output="o.csv", overwrite=True)
    assert {row["answer"] for row in csv_rows("o.csv")} == {"dog"}


def test_rows_that_come_one_at_a_time_are_streamed_or_saved(make_sight):
    endless = ({"description": f"pet {n}"} for n in range(10**9))
    assert next(make_sight().run(endless, "What?")).answer == "cat"
    saved = make_sight().run(iter(PETS), ["What?", "Why?"], output="o.jsonl")
    assert len(list(saved)) == len(list(read_results(Path("o.jsonl")))) == 12


def test_a_half_read_job_ends_when_it_is_dropped(make_sight):
    ended = []

    def rows():
        try:
            yield from ({"description": f"pet {n}"} for n in range(10**9))
        finally:
            ended.append(True)

    for _ in make_sight().run(rows(), "What?"):
        break
    assert ended


def test_a_folder_with_no_images_is_refused(make_sight):
    Path("empty").mkdir()
    with pytest.raises(UsageError, match="has no images"):
        list(make_sight().describe_all("empty"))


def test_a_model_that_no_row_needs_is_not_sought(make_sight):
    sight = make_sight(vision="nobody/no-such-model")
    saved = sight.classify_all(PETS, ["cat", "dog"], output="o.jsonl")
    assert saved.tally.answered == 6


def test_a_revision_that_is_found_during_a_run_is_recorded(make_sight, monkeypatch):
    first = make_sight()
    identities = first.models.identities
    monkeypatch.setattr(
        first.models, "identities", lambda: identities() if first.models.llm.requests else {}
    )
    first.run(PETS, "What?", output="o.jsonl")
    later = make_sight()
    later.models.llm.identity = "newer"
    with pytest.raises(UsageError, match="another revision"):
        later.run(PETS, "What?", output="o.jsonl")


def test_code_learns_from_a_variables_column(make_sight):
    for rows in (PETS, iter(PETS)):
        uncoded = list(make_sight(shots=9).code(rows, [PET]))[2]
        used = uncoded.trace.variables["pet"].trace.examples
        assert sorted(each.id for each in used) == ["1", "2", "4", "5"]


def test_a_folder_of_examples_gives_the_labels(make_sight):
    for label, colour in ("dog", "red"), ("cat", "blue"):
        Path("known", label).mkdir(parents=True)
        Path(f"photos/{colour}.png").rename(f"known/{label}/1.png")
    (result,) = make_sight(examples="known", shots=2).classify_all("photos")
    assert (result.trace.choices, len(result.trace.examples)) == (("cat", "dog"), 2)
    assert list(next(make_sight(examples="known").tag("photos", None)).trace.variables) == [
        "cat",
        "dog",
    ]
    summary = make_sight().evaluate(
        "table", "known", folds=2, question="Which pet?", output="e.jsonl"
    )
    assert (summary["n"], summary["score"]) == (2, 50)
    assert Wordsight.compare(["e.jsonl", "e.jsonl"])["differences"][0]["agreement"] == 100


def test_a_new_threshold_sets_the_flags_again_at_no_cost(make_sight):
    def flags(**options):
        sight = make_sight(shots=0, **options)
        sure = Variable("sure", "Cat or eel?", ("cat", "eel"))
        sight.code(PETS, [replace(PET, column=None), sure], output="o.csv")
        row = csv_rows("o.csv")[0]
        names = ("needs_review", "pet_needs_review", "sure_needs_review")
        return [row[name] == "True" for name in names], bool(sight.models.llm.requests)

    assert flags() == ([False, False, False], True)
    assert flags(min_confidence=0.9) == ([True, True, False], False)
    assert flags() == ([False, False, False], False)


def test_a_doubtful_answer_is_flagged_by_default(make_sight):
    result = make_sight().classify(None, ["eel", "owl", "fox"], description="a pet")
    assert (result.confidence < 0.5, result.needs_review) == (True, True)


def test_warnings_reach_every_format_and_the_closing_line(make_sight):
    rows = [
        Item("1", description="a", warnings=("No image.", "Cut."), columns={"warnings": "mine"}),
        Item("2", description="b"),
    ]
    outputs = ["o.jsonl", "o.csv", "o.xlsx", "o.parquet"]
    job = make_sight().code(
        rows, [replace(PET, column=None), Variable("b", "Why?")], output=outputs
    )
    assert "1 with warnings" in job.closing_line()
    first = next(read_results(Path("o.jsonl")))
    assert (first.warnings, first.needs_review) == (("No image.", "Cut."), True)
    assert first.columns == {"warnings": "mine"}
    for name in ("o.csv", "o.xlsx"):
        cells = [row["warnings"] or "" for row in open_table(Path(name), ["id"]).rows()]
        assert cells == ["No image. | Cut.", ""]
    saved = pyarrow.parquet.read_table("o.parquet")["warnings"].to_pylist()
    assert saved == [["No image.", "Cut."], []]
