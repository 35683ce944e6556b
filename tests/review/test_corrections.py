import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from wordsight import UsageError, Wordsight
from wordsight.files.coded import coded_rows, tagged_rows
from wordsight.files.corrections import Corrections
from wordsight.files.inputs import Source, TableOptions, read_examples
from wordsight.records import Variable
from wordsight.review.saving import StaleAnswerError, relink, save_answers
from wordsight.review.state import Review
from wordsight.runs.variables import label_variables

TABLE = Path("corrections.csv")


def correct(review, answers):
    save_answers(review, {review.entries.all[n]: answer for n, answer in answers.items()})


def reviewed(review):
    rows = (row.result for row in review.rows())
    return {row.image: row.answer for row in rows if row.columns["reviewed"] == "yes"}


def write_keyword(path):
    """As a comment segment, which leaves the compressed pixels as they are."""
    content = Path(path).read_bytes()
    Path(path).write_bytes(content[:2] + b"\xff\xfe\x00\x09holiday" + content[2:])


def test_a_correction_follows_its_row_down_a_table(photos, run):
    photos(3)
    Path("t.csv").write_text('image,text\nphotos/1.png,"a\nb"\nphotos/1.png,other\n')
    correct(run("t.csv"), {0: "dog"})
    Path("t.csv").write_bytes(
        b'image,text\nphotos/0.png,\nphotos/1.png,other\nphotos/1.png,"a\r\nb"'
    )
    assert run("t.csv").answers == {3: "dog"}


@pytest.mark.parametrize(("name", "keyword"), [("a/b.jpg", 0), ("1.jpg", 1), ("a/b.jpg", 1)])
def test_a_correction_follows_a_moved_or_tagged_photo(photos, run, name, keyword, monkeypatch):
    photos(3, ".jpg")
    correct(run(), {1: "dog"})
    Path("photos/a").mkdir()
    Path("photos/1.jpg").rename(f"photos/{name}")
    if keyword:
        write_keyword(f"photos/{name}")
    monkeypatch.setenv("WORDSIGHT_CACHE", str(Path("another cache").absolute()))
    review = run()
    assert (reviewed(review), review.unmatched) == ({name: "dog"}, [])
    relink(review)
    assert read_examples(TABLE)[0].item.image == Path("photos", name).absolute()


@pytest.mark.parametrize("question", [None, "What is it?"])
def test_a_correction_outlasts_added_and_reordered_labels(photos, run, question):
    photos(2)
    correct(run(question=question), {1: "dog"})
    assert reviewed(run(labels=("fox", "Dog", "cat"), question=question)) == {"1.png": "Dog"}


def test_what_fits_no_row_is_named_and_kept(photos, run):
    photos(4)
    correct(run(labels=("cat", "dog", "fox")), {0: "dog", 1: "fox", 2: "dog"})
    Image.effect_noise((16, 16), 50).save("photos/0.png")
    review = run()
    assert reviewed(review) == {"2.png": "dog"}
    assert "2 corrections fit no row" in review.unmatched_note
    assert "0.png (dog), 1.png (fox)" in review.unmatched_note
    correct(review, {3: "cat"})
    assert [row["answer"] for row in Corrections(TABLE).rows()] == ["dog", "fox", "dog", "cat"]


def test_two_tasks_with_no_question_share_a_table_and_no_answer(photos, run):
    photos(1)
    pets, places = ("cat", "dog", "other"), ("indoors", "outdoors", "other")
    correct(run(labels=pets), {0: "other"})
    assert not run(labels=places).answers
    correct(run(labels=places), {0: "indoors"})
    assert (run(labels=pets).answers, run(labels=places).answers) == ({1: "other"}, {1: "indoors"})


def test_a_table_of_version_1_is_matched_and_brought_up_to_date(photos, run):
    shutil.copytree(Path(__file__).with_name("version1"), ".", dirs_exist_ok=True)
    Path("photos/1.png").rename("photos/moved.png")
    Path("t.csv").write_text("image,text\nphotos/2.png,new\nphotos/2.png,\nphotos/moved.png,one\n")
    review = run("t.csv", ("fox", "dog", "cat"))
    assert review.answers == {2: "cat", 3: "dog"}
    relink(review)
    rows = Corrections(TABLE).rows()
    assert [(row["image"], row["answer"], row["status"], row["version"]) for row in rows] == [
        ("photos/moved.png", "dog", "corrected", "2"),
        ("photos/2.png", "cat", "confirmed", "2"),
    ]
    assert run("t.csv").answers == review.answers


def test_an_unreadable_image_can_be_labelled(photos, run):
    Path("photos/broken.jpg").write_text("no image")
    correct(run(), {0: "dog"})
    assert reviewed(run()) == {"broken.jpg": "dog"}


def test_an_answer_that_changed_elsewhere_is_not_overwritten(photos, run):
    photos(2)
    first, second = run(), run()
    correct(first, {0: "dog"})
    entries = second.entries.all
    with pytest.raises(StaleAnswerError, match=r"0\.png"):
        save_answers(second, dict.fromkeys(entries, "cat"), dict.fromkeys(entries))
    assert second.answers == run().answers == {1: "dog"}


def test_two_reviewers_lose_nothing(photos, run):
    photos(8)
    reviews = [run() for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: correct(reviews[n % 4], {n: "dog"}), range(8)))
    correct(reviews[1], {0: None})
    assert run().answers == dict.fromkeys(range(2, 9), "dog")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_saved_answers_reach_the_prompt_as_examples(photos, run, models, suffix):
    photos(3)
    Path("t.csv").write_text("id,image,text\n007,photos/0.png,=hello\nb,photos/1.png,bye\n")
    table = Path(f"fixed{suffix}")
    correct(run("t.csv", table=table), {0: "cat", 1: "cat"})
    correct(run("t.csv", table=table), {0: "dog"})
    examples = read_examples(table)
    assert [(each.item.id, each.answer) for each in examples] == [("007", "dog"), ("b", "cat")]
    taught = Wordsight(**models, examples=table, select="random")
    result = taught.classify("photos/2.png", ["cat", "dog"], text="purring")
    assert "Text: =hello\n" in result.trace.calls[-1].prompt


def test_corrections_teach_each_variable_of_a_codebook(photos, models):
    photos(2)
    variables = [
        Variable("pet", "Which pet?", ("cat", "dog")),
        Variable("wet", "Wet?", ("yes", "no")),
    ]
    source = Source(Path("photos"))
    correct(
        Review(Wordsight(**models).code(source, variables), Corrections(TABLE)), {0: "dog", 3: "no"}
    )
    coded = coded_rows(variables, source, TABLE)
    assert {name: [(e.item.image.name, e.answer) for e in coded[name]] for name in coded} == {
        "pet": [("0.png", "dog")],
        "wet": [("1.png", "no")],
    }


def test_corrections_teach_each_label_of_several(photos, models):
    photos(2)
    labels = ["cat", "big cat"]
    results = Wordsight(**models).tag(Source(Path("photos")), labels)
    correct(Review(results, Corrections(TABLE)), {1: "no", 3: "yes"})
    coded = tagged_rows(label_variables(labels), read_examples(TABLE))
    assert {name: [e.answer for e in coded[name]] for name in coded} == {"big cat": ["no", "yes"]}


def test_corrections_go_on_teaching_when_a_label_is_added(photos, run, models):
    photos(2)
    correct(run(), {0: "dog", 1: "cat"})
    labels = ("fox", "dog", "cat")
    taught = Wordsight(**models, examples=TABLE).engine.taught(TableOptions(), "", labels)
    assert [example.item.choices for example in taught.examples] == [labels, labels]


def test_a_column_that_the_user_added_is_kept(photos, run):
    photos(2)
    review = run()
    correct(review, {0: "dog"})
    header, row = TABLE.read_text(encoding="utf-8").splitlines()
    TABLE.write_text(f"{header},note\n{row},ask again\n", encoding="utf-8")
    correct(review, {0: "cat", 1: "dog"})
    assert [row["note"] for row in Corrections(TABLE).rows()] == ["ask again", ""]


def test_other_files_and_other_labels_are_refused(photos, run):
    photos(1)
    Path("mine.csv").write_text("image,answer\na.png,cat\n")
    with pytest.raises(UsageError, match="not a table of corrections"):
        Corrections(Path("mine.csv"))
    for answer in ("dgo", " "):
        with pytest.raises(UsageError, match="one of this row's labels"):
            correct(run(), {0: answer})
