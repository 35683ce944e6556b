"""Real OCR on drawn pages, with scripted models."""

import json
from datetime import date, datetime

import openpyxl
import pyarrow.parquet
import pytest
from PIL import Image, ImageDraw
from scripted import ColourMatcher, ScriptedModel

from wordsight import Wordsight, to_pandas
from wordsight.errors import UsageError
from wordsight.files.corrections import checked_answer
from wordsight.files.results import read_results
from wordsight.models.detectors.findings import Finder
from wordsight.records import Item, Variable
from wordsight.render.html import card
from wordsight.render.terminal import render_result
from wordsight.render.thumbnails import Figure

TOTAL, WHEN = "What is the total?", "What is the date?"


def page(*rows):
    image = Image.new("RGB", (600, 400), "white")
    for n, row in enumerate(rows):
        for x, text in zip((30, 360), row.split("|"), strict=False):
            ImageDraw.Draw(image).text((x, 30 + 60 * n), text, "black", font_size=30)
    return image


def bill(total="69,20", day="21/03/2018", tax="3,92"):
    return page("Maple & Rye", f"Date|{day}", f"Tax|{tax}", f"Total|{total} EUR")


def sight(reads=(), sees=("3",), **options):
    """The LLM finds `reads` likely. The vision model is sure of what it could not see."""
    llm = ScriptedModel(dict.fromkeys(reads or ["nothing"], 0.9), "llm")
    return Wordsight(llm=llm, vision=ScriptedModel(dict.fromkeys(sees, 0.9), "vision"), **options)


def test_the_answer_is_a_span_with_its_box_and_a_guess_does_not_outweigh_it():
    result = sight(["69,20"]).ask(bill(), TOTAL, type="number")
    assert (result.answer, result.needs_review) == ("69.20", False)
    assert "3" not in [each.text for each in result.candidates]
    assert result.trace.span.text == "69,20"
    assert result.trace.span.box == pytest.approx((0.6, 0.53, 0.73, 0.61), abs=0.03)
    assert "Tax 3,92\nTotal 69,20 EUR" in result.trace.observations[0].text
    assert 'class="ws-box"' in card(result, [Figure("data:,")])


def test_with_no_type_the_answer_keeps_its_spelling():
    assert sight(["69,20"]).ask(bill(), TOTAL).answer == "69,20"
    assert sight(["maple & rye"]).ask(bill(), "Who sent this?").answer == "Maple & Rye"


@pytest.mark.parametrize("kind", ["number", "date", "text"])
def test_an_image_without_text_gives_null_and_asks_no_model(kind):
    result = sight(sees=["walmart"]).ask(Image.linear_gradient("L"), "Which shop?", type=kind)
    assert (result.status, result.answer, result.needs_review) == ("ok", None, False)
    assert not any("shop" in call.prompt for call in result.trace.calls)
    assert "(not there)" in render_result(result)


def test_text_that_does_not_answer_the_question_gives_null():
    result = sight(["unanswerable"], ["no"]).ask(page("Gate 42"), TOTAL, type="number")
    assert (result.status, result.answer, result.trace.span) == ("ok", None, None)


def test_a_full_page_with_no_date_is_flagged_since_one_may_have_been_misread():
    result = sight().ask(page(*["Bread|2,50"] * 5, "Date|20/03/201"), WHEN, type="date")
    assert (result.answer, result.needs_review) == (None, True)


def test_a_guess_at_print_that_was_not_read_is_flagged():
    result = sight(["stop"], ["stop"]).ask(Image.linear_gradient("L"), "What does the sign say?")
    assert (result.answer, result.needs_review) == ("stop", True)


def test_an_ordinary_question_about_a_photo_runs_no_ocr():
    asking = sight(["cat"], ["cat"])
    unusable = Finder("OCR", "OCR", lambda: pytest.fail("OCR was loaded"), 64, float)
    asking.models.finders.text = asking.models.finders.text_length = unusable
    assert asking.ask(Image.linear_gradient("L"), "What animal is this?").answer == "cat"


def test_a_count_is_made_by_sight_and_another_methods_answer_gets_the_type():
    photo = Image.linear_gradient("L")
    assert sight(["two"], ["Two"]).ask(photo, "How many dogs?", type="number").answer == "2"
    direct = sight(sees=["walmart"], method="direct").ask(photo, TOTAL, type="number")
    assert direct.answer is None
    assert direct.warnings == ("The answer 'walmart' is not a number.",)


def test_ready_made_words_are_read_in_place_of_the_image():
    words = sight().describe(bill()).description
    result = sight(["69,20"]).ask(None, TOTAL, type="number", description=words)
    assert (result.answer, result.trace.span.box) == ("69.20", None)


def test_a_struck_span_is_not_given_again():
    item = Item(image=bill(), question=TOTAL, answer_type="number", struck=("69.20",))
    (result,) = sight(["69,20"]).run([item])
    assert "69.20" not in [each.text for each in result.candidates]


def dates(days, **options):
    rows = [{"image": bill(day=day)} for day in days]
    return list(sight(days, **options).run(rows, WHEN, type="date"))


def test_day_and_month_are_settled_by_the_setting_or_the_collection_or_else_flagged():
    (alone,) = dates(["03/05/18"])
    assert [each.text for each in alone.candidates[:2]] == ["2018-05-03", "2018-03-05"]
    assert alone.needs_review
    assert "--date-order" in alone.warnings[0]
    for first, *_ in dates(["03/05/18"], date_order="mdy"), dates(["03/05/18", "12/28/17"]):
        assert (first.answer, first.warnings) == ("2018-03-05", ())
    mixed = dates(["03/05/18", "12/28/17", "28/12/17"])
    assert [bool(each.warnings) for each in mixed] == [True, False, False]


def test_a_resumed_run_keeps_its_date_order(tmp_path):
    days = ["12/28/17", "03/05/18", "28/12/17"]
    asking, rows = sight(days), [{"id": day, "image": bill(day=day)} for day in days]
    asking.run(rows[:1], WHEN, type="date", output=tmp_path / "dates.jsonl")
    later = list(asking.run(rows, WHEN, type="date", output=tmp_path / "dates.jsonl"))
    assert (later[1].answer, later[1].warnings) == ("2018-03-05", ())
    with pytest.raises(UsageError, match="type"):
        asking.run(rows, WHEN, type="text", output=tmp_path / "dates.jsonl")


def test_a_codebooks_columns_hold_real_numbers_and_dates(tmp_path):
    (tmp_path / "fields.toml").write_text(
        f'[variables.total]\nquestion = "{TOTAL}"\ntype = "number"\n'
        f'[variables.day]\nquestion = "{WHEN}"\ntype = "date"\n'
    )
    rows = [{"image": bill()}, {"image": Image.linear_gradient("L")}]
    files = [tmp_path / f"out.{suffix}" for suffix in ("jsonl", "xlsx", "parquet", "csv")]
    sight(["69,20", "21/03/2018"]).code(rows, tmp_path / "fields.toml", output=files)
    names = ["total_answer", "day_answer"]
    lines = list(map(json.loads, files[0].read_text().splitlines()))
    assert [[row[name] for name in names] for row in lines] == [["69.20", "2018-03-21"], [None] * 2]
    header, *cells = openpyxl.load_workbook(files[1]).active.values
    columns = [[row[header.index(name)] for row in cells] for name in names]
    assert columns == [[69.2, None], [datetime(2018, 3, 21), None]]
    table = pyarrow.parquet.read_table(files[2], columns=names).to_pydict()
    assert list(table.values()) == [[69.2, None], [date(2018, 3, 21), None]]
    assert '"69.20","2018-03-21"' in files[3].read_text()
    frame = to_pandas(read_results(files[0]))
    assert (frame["total_answer"].sum(), frame["day_answer"].dt.year[0]) == (69.2, 2018)


def test_examples_teach_which_value_is_meant():
    rows = [{"image": bill(f"{n}0,00", tax=f"{n},25"), "answer": f"{n}.25"} for n in (1, 2, 4)]
    likely = ["69,20", "10,00", "20,00", "40,00"]
    result = sight(likely, examples=rows).ask(bill(), TOTAL, type="number")
    assert result.answer == "3.92"
    assert [each.answer for each in result.trace.examples] == ["1.25", "2.25", "4.25"]


def test_an_example_does_not_give_its_own_answer_away():
    taught = sight(["69,20"], examples=[{"image": bill(), "answer": "3.92"}])
    assert taught.ask(bill(), TOTAL, type="number").answer == "69.20"


def test_corrections_teach_that_a_field_is_not_there(tmp_path):
    lines = ["image,question,answer,status,review_key"]
    for n in 1, 2, 4:
        bill(f"{n}0,00").save(tmp_path / f"{n}.png")
        lines.append(f"{n}.png,{TOTAL},,empty,k{n}")
    (tmp_path / "corrections.csv").write_text("\n".join(lines))
    taught = sight(["69,20", "10,00", "20,00", "40,00"], examples=tmp_path / "corrections.csv")
    (asked,) = taught.run([{"image": bill()}], TOTAL, type="number")
    (coded,) = taught.code([{"image": bill()}], [Variable("total", TOTAL, answer_type="number")])
    assert (asked.answer, coded.trace.variables["total"].answer) == (None, None)


def test_typed_codes_are_scored_by_their_value():
    rows = [{"image": bill(f"{n},00"), "sum": n, "day": "21 March 2018"} for n in (10, 20)]
    variables = [
        Variable("total", TOTAL, column="sum", answer_type="number"),
        Variable("date", WHEN, column="day", answer_type="date"),
    ]
    asking, marked = sight(["10,00", "20,00", "21/03/2018"]), []
    asking.evaluate("table", rows, codebook=variables, folds=2, on_result=marked.append)
    assert [each.columns["correct"] for each in marked] == [True] * 4


def test_a_text_past_the_limit_is_flagged():
    result = sight().ask(None, WHEN, type="date", text="words\n" * 1001 + "21/03/2018")
    assert result.warnings == ("Only the first 1,000 lines of text were read.",)


def test_a_correction_is_saved_in_its_type():
    total = sight().ask(bill(), TOTAL, type="number")
    assert checked_answer("€ 1.069,20", total) == "1069.20"
    assert checked_answer("", total) == ""
    with pytest.raises(UsageError, match="2018-03-21"):
        checked_answer("03/05/18", sight().ask(bill(), WHEN, type="date"))


@pytest.mark.parametrize(
    ("role", "reply", "answer", "is_warned"),
    [
        ("llm", "69.2 euros", "69.20", False),
        ("llm", "Unanswerable.", None, False),
        ("llm", "70.00", None, True),
        ("vision", "69,20", "69.20", False),
        ("vision", "70.00", "70.00", True),
    ],
)
def test_a_servers_model_gets_the_text_in_one_request(role, reply, answer, is_warned):
    models = {"llm": ScriptedModel(), "vision": ScriptedModel(), role: ScriptedModel({reply: 0.9})}
    models[role].hosted = True
    result = Wordsight(**models).ask(bill(), TOTAL, type="number")
    assert (result.answer, bool(result.warnings)) == (answer, is_warned)
    (request,) = [each for model in models.values() for each in model.requests]
    assert "Total 69,20 EUR" in request.prompt
    assert bool(request.pictures) == (role == "vision")


def test_a_type_is_checked():
    with pytest.raises(UsageError, match="number, date or text"):
        sight().ask(bill(), TOTAL, type="money")
    with pytest.raises(UsageError, match="open questions"):
        sight().run([{"image": bill()}], TOTAL, "a,b", type="text")


def test_the_sign_of_the_colour_that_was_asked_for_is_read():
    image = Image.new("RGB", (600, 400), "gray")
    for y, colour, text in (40, "green", "Quarry Road"), (240, "blue", "Ferry Lane"):
        ImageDraw.Draw(image).rectangle((100, y, 400, y + 70), colour)
        ImageDraw.Draw(image).text((120, y + 15), text, "white", font_size=36)
    for colour, text in ("green", "Quarry Road"), ("blue", "Ferry Lane"):
        assert sight().ask(image, f"What does the {colour} sign say?").answer == text


def test_the_words_of_a_screenshot_reach_the_llm_that_labels_it():
    llm = ScriptedModel(lambda request: {"complaint": 0.9} if "refund" in request.prompt else {})
    asking = Wordsight(llm=llm, vision=ScriptedModel({"praise": 0.5}), matcher=ColourMatcher())
    shot = page("Three weeks and still no refund", "Nobody picks up the phone")
    result = asking.classify(shot, ["praise", "complaint"])
    assert result.answer == "complaint"
