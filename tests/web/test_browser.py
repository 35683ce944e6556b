import re
from dataclasses import replace

from playwright.sync_api import expect

from wordsight import Wordsight
from wordsight.cli.main import run
from wordsight.files.inputs import read_examples
from wordsight.files.results import read_results, write_results
from wordsight.records import Call, Candidate, Observation
from wordsight.web.server import load_models

MARKUP = '</script><!--<script>"\'><img src=x onerror="throw 1"><u>'


def ask(page, site, image, question):
    page.goto(site.url)
    page.get_by_label("Image", exact=True).set_input_files(image)
    page.get_by_label("Question").fill(question)
    page.keyboard.press("Enter")


def open_report(page, results):
    assert run(["report", str(results)]) == 0
    page.goto(results.with_suffix(".html").as_uri())


def expect_rows(page, ids):
    expect(page.locator(".ws-source")).to_have_text([re.compile(f"^{each} ·") for each in ids])


def saved(site):
    return {example.item.id: example.answer for example in read_examples(site.table)}


def test_real_models_answer_about_an_uploaded_photo(page, serve, cat):
    site = serve(
        Wordsight(llm="google/flan-t5-small", vision="HuggingFaceTB/SmolVLM-256M-Instruct")
    )
    load_models(site.batcher)
    ask(page, site, cat, "What animal is this?")
    expect(page.locator(".ws-answer")).to_have_text("cat", timeout=60_000)
    assert "cat" in page.get_by_label("Description", exact=True).input_value()


def test_edit_strike_and_save(page, serve, cat):
    site, answer = serve(), page.locator(".ws-answer")
    ask(page, site, cat, "What is it?")
    expect(answer).to_have_text("cat")
    page.get_by_label("Description", exact=True).fill("A red fox.")
    page.get_by_role("button", name="Ask again").click()
    expect(answer).to_have_text("fox")
    expect(page.locator("#change")).to_contain_text("from “cat” to “fox”")
    page.get_by_label("Strike fox").click()
    expect(answer).to_have_text("cat")
    page.get_by_label("Bring back fox").click()
    expect(answer).to_have_text("fox")
    page.get_by_label("The right answer").fill("vixen")
    page.keyboard.press("Enter")
    expect(page.locator("output")).to_contain_text("Saved “vixen”")
    [example] = read_examples(site.table)
    assert (example.answer, example.item.description) == ("vixen", "A red fox.")


def test_review_by_keyboard(page, serve, results):
    site = serve(results=results)
    page.goto(f"{site.url}/review/{site.review}")
    expect(page.locator(".ws-card img")).to_have_count(3)
    for key in ("j", "2", "Enter", "e", *"Animal", "Enter", "k", "u"):
        page.keyboard.press(key)
    expected = ["", "✓ Saved “thing”", "", "✓ Saved “animal”"]
    expect(page.locator("output")).to_have_text(expected)
    assert saved(site) == {"b": "thing", "a": "animal"}
    page.reload()
    expect(page.locator("output")).to_have_text(expected)
    page.get_by_label("Show").select_option("open")
    expect_rows(page, "dc")


def test_a_failed_save_is_shown_and_can_be_tried_again(page, serve, results):
    site = serve(results=results)
    page.goto(f"{site.url}/review/{site.review}")
    expect_rows(page, "dbca")
    page.route("**/answer", lambda route: route.abort(), times=1)
    for key in "j2":
        page.keyboard.press(key)
    expect(page.get_by_role("alert")).to_contain_text("1 not saved")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#saved")).to_have_text("1")
    assert saved(site) == {"b": "thing"}


def test_an_uploaded_file_gets_its_images_from_the_browser(page, serve, results, tmp_path):
    page.goto(f"{serve().url}/review")
    page.get_by_label("Results file").set_input_files(results)
    expect(page.get_by_text("Image not loaded")).to_have_count(3)
    (tmp_path / "photos/coffee.jpg").write_bytes((tmp_path / "photos/cat.jpg").read_bytes())
    page.locator("#folder").set_input_files(tmp_path / "photos")
    expect(page.locator(".ws-card").last.locator("img")).to_be_visible()
    expect(page.locator(".ws-card img")).to_have_count(2)


def test_filter_a_report(page, results):
    requested = []
    page.on("request", lambda request: requested.append(request.url.partition(":")[0]))
    open_report(page, results)
    expect_rows(page, "dbca")
    page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth > 0)")
    for act, ids in [
        (lambda: page.get_by_label("Show").select_option("wrong"), "db"),
        (lambda: page.get_by_label("Show").select_option("right"), "ca"),
        (lambda: page.get_by_label("Show").select_option("errors"), "d"),
        (lambda: page.locator("[name=answer]").select_option("animal"), "ba"),
        (lambda: page.get_by_label("Lowest confidence").fill("60"), "ca"),
        (lambda: page.get_by_label("Search").fill("LIFT rug"), "c"),
        (page.locator("""[data-pair='["thing", "animal"]']""").click, "b"),
    ]:
        act()
        expect_rows(page, ids)
        page.get_by_role("button", name="Clear filters").click()
        expect_rows(page, "dbca")
    assert set(requested) <= {"file", "data"}


def test_a_long_report_has_pages_and_text_stays_text(page, results):
    first = next(read_results(results))
    trace = replace(
        first.trace,
        text=MARKUP,
        choices=(MARKUP, "thing"),
        observations=(Observation(MARKUP, MARKUP, MARKUP),),
        calls=(Call(MARKUP, MARKUP),),
    )
    fields = dict.fromkeys(("id", "image", "question", "answer"), MARKUP)
    candidates, columns = (Candidate(MARKUP, 0.5),), {"label": MARKUP, MARKUP: MARKUP}
    row = replace(first, **fields, trace=trace, candidates=candidates, columns=columns)
    write_results([results], [row] * 21)
    open_report(page, results)
    expect(page.locator(".ws-answer")).to_have_text([MARKUP] * 20)
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".ws-answer")).to_have_text([MARKUP])
    expect(page.locator("u, img[src=x]")).to_have_count(0)


def test_the_api_page_lists_every_route(page, serve):
    site = serve()
    page.goto(f"{site.url}/docs")
    paths = page.request.get(f"{site.url}/openapi.json").json()["paths"]
    assert "/api/ask" in paths
    expect(page.locator("h2 code")).to_have_text([path for path in paths for _ in paths[path]])
