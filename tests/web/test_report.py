import re
import shutil
from dataclasses import replace

import pytest
from markupsafe import Markup
from PIL import Image
from scripted import ColourMatcher

from wordsight import Example, Item, Wordsight
from wordsight.cli.main import run
from wordsight.evaluation.metrics.marks import Mark
from wordsight.files.results import read_results, write_results
from wordsight.records import Calibration, Observation, Rewrite, UsedExample
from wordsight.report.page import write_report
from wordsight.report.scores import Point, coverage
from wordsight.review.saving import save_answers
from wordsight.review.state import Review


def report(results, *options):
    assert run(["report", str(results), *map(str, options)]) == 0
    return results.with_suffix(".html").read_text(encoding="utf-8")


def test_only_the_images_that_were_seen_are_shown(results, tmp_path, tmp_path_factory):
    assert report(results).count("data:image/webp") == 3
    elsewhere = shutil.move(tmp_path / "photos", tmp_path_factory.mktemp("disk") / "renamed")
    assert report(results).count("The image was not found") == 3
    shutil.copy(elsewhere / "cat.jpg", elsewhere / "rocket.jpg")
    page = report(results, "--image-root", elsewhere)
    assert (page.count("data:image/webp"), page.count("has changed since the run")) == (2, 1)


def test_past_the_limit_the_doubtful_rows_are_listed_and_all_are_scored(results):
    listing = write_report(results, results.with_suffix(".html"), 2)
    assert listing.scores.figures["accuracy"].score == 50
    assert listing.scores.pairs == {
        ("animal", "animal"): 1,
        ("thing", "animal"): 1,
        ("thing", "thing"): 1,
        ("thing", None): 1,
    }
    page = report(results, "--max-rows", 2)
    assert "Only the 2 least confident rows" in page
    assert re.findall(r'id="card-(\d+)"', page) == ["4", "2"]


def test_a_report_shows_the_reviewers_answers(results, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    review = Review.open(results, tmp_path / "corrections.csv")
    save_answers(review, dict.fromkeys(review.entries.all[1::2], "thing"))
    page = report(results)
    for words in ("4 rows, 2 reviewed", "thing (3)", "animal (1)", "The model said animal"):
        assert words in page
    assert re.findall(r'ws-answer" dir="auto">(\w+)', page) == ["thing", "animal", "thing", "thing"]


def test_a_report_holds_only_the_columns_that_are_asked_for(results):
    columns = {"Email": "ada@example.org", "shop": "north branch"}
    write_results([results], [replace(row, columns=columns) for row in read_results(results)])
    assert not any(cell in report(results) for cell in columns.values())
    page = report(results, "--columns", "Shop")
    assert ("north branch" in page, "example.org" in page) == (True, False)
    assert run(["report", str(results), "--columns", "town"]) == 2


def test_a_codebooks_rows_are_counted_as_rows(pets):
    page = report(pets(3, ["pet", "toy"]), "--max-rows", 2)
    assert '<p class="lead">3 rows' in page
    assert page.count("cat (1)") == page.count("fox (1)") == 2


def test_tied_confidences_enter_the_curve_together():
    rows = [(0.9, 1), (0.5, 1), (0.5, 0), (None, 0)]
    marks = [Mark("", "", "", "", {"a": score}, confidence=sure) for sure, score in rows]
    expected = [Point(0.9, 0.25, 1), Point(0.5, 0.75, 2 / 3), Point(0, 1, 0.5)]
    assert coverage(marks, "a") == expected


def test_descriptions_pairs_and_text_are_drawn(sight, cat, tmp_path):
    path = tmp_path / "mixed.jsonl"
    pair = sight.ask(cat, "The same?", image2=cat.with_name("rocket.jpg"))
    write_results([path], [sight.describe(cat), pair, sight.ask(None, "Mood?", text="so glad")])
    page = report(path)
    assert all(words in page for words in ('ws-description" dir', "Right image", "so glad"))
    assert 'aria-label="Scores"' not in page


def test_the_whole_trace_of_each_variable_is_drawn(results):
    row = next(read_results(results))
    trace = replace(
        row.trace,
        observations=tuple(Observation("guided", f"detail {n}", "eyes") for n in range(6)),
        examples=(UsedExample("e1", "What?", "thing", shown=False),),
        calibration=Calibration(40, {"llm": 1.5}, {"animal": -0.25}),
    )
    variables = {"kind": replace(row, trace=trace), "mood": replace(row, answer="calm")}
    row = replace(row, trace=replace(row.trace, variables=variables))
    write_results([results], [row])
    for page in (row._repr_html_(), report(results)):
        assert page.count("<article") == 2
        for words in ("detail 5", "Nearest examples", "on 40 examples", "animal -0.25", "calm"):
            assert words in page


def test_the_card_gives_the_matchers_reasons_and_says_who_was_not_asked(sight, tmp_path):
    photos = {colour: tmp_path / f"{colour}.png" for colour in ("red", "blue", "navy")}
    for colour, path in photos.items():
        Image.new("RGB", (64, 64), colour).save(path)
    unfit = Wordsight(matcher=ColourMatcher(), effort="low").classify(photos["red"], ["aa", "bb"])
    assert "none of these labels fits" in unfit._repr_html_()
    sight.use_examples([Example(Item(f"my {c}", photos[c]), c) for c in ("red", "blue")])
    card = sight.classify(photos["navy"], ["red", "blue"])._repr_html_().partition("</style>")[2]
    words = Markup(card).striptags()
    for reason in (
        "⚠ .*blank",
        "Best-fitting phrases blue.>99%, red.<1%",
        "Nearest examples blue my blue · similarity",
        "Matcher blue.>99%.* Your examples blue",
        "Vision model Not asked, as .* Language model Not asked, as",
    ):
        assert re.search(reason, words)
    assert "none of these" not in words


@pytest.mark.parametrize("name", ["results.jsonl", "index.html"])
def test_another_file_is_not_replaced(results, tmp_path, name):
    (tmp_path / "index.html").write_text("<p>mine</p>")
    before = (tmp_path / name).read_bytes()
    assert run(["report", str(results), "-o", str(tmp_path / name)]) == 2
    assert (tmp_path / name).read_bytes() == before


def test_the_notebook_card_marks_rewrites_and_keeps_its_style_to_itself(results):
    result = next(read_results(results))
    rewrite = Rewrite("Is 😀 <the> red <cat> here?", ((11, 20),), {"fit": 0.5})
    card = replace(result, trace=replace(result.trace, rewrites=(rewrite,)))._repr_html_()
    assert "Is 😀 &lt;the&gt; <mark>red &lt;cat&gt;</mark> here?" in card
    assert 'src="data:image/webp' in card
    outermost = re.findall(r"^(\S.*) \{", card.partition("</style>")[0], re.MULTILINE)
    assert outermost == [".ws-card, .ws-page", ".ws-card"]
