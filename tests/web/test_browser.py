import re
from dataclasses import replace

from playwright.sync_api import expect

from wordsight import Wordsight
from wordsight.cli.main import run
from wordsight.files.corrections import Corrections
from wordsight.files.inputs import read_examples
from wordsight.files.results import read_results, write_results
from wordsight.records import Call, Candidate, Observation
from wordsight.web.server import load_models

MARKUP = '</script><!--<script>"\'><img src=x onerror="throw 1"><u>'
SEND_FILE = """([kind, text]) => {
  const data = new DataTransfer();
  data.items.add(new File(["x"], "other.png"));
  data.setData("text/plain", text);
  const event = kind === "drop" ? new DragEvent(kind, { dataTransfer: data })
    : new ClipboardEvent(kind, { clipboardData: data });
  document.dispatchEvent(event);
}"""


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


def test_a_space_is_no_edit_and_the_first_answer_is_the_models(page, serve, cat):
    site, answer = serve(), page.locator(".ws-answer")
    ask(page, site, cat, "What is it?")
    words = page.get_by_label("Description", exact=True)
    words.fill(words.input_value() + " ")
    with page.expect_response("**/api/ask*") as reply:
        page.get_by_role("button", name="Ask again").click()
    assert reply.value.json()["trace"]["observations"][0]["model"] == "eyes"
    expect(page.locator("#result")).to_have_attribute("aria-busy", "false")
    page.get_by_label("Strike cat").click()
    expect(answer).to_have_text("fox")
    page.get_by_label("The right answer").fill("fox")
    page.keyboard.press("Enter")
    expect(page.locator("output")).to_contain_text("Saved")
    [row] = Corrections(site.table).rows()
    assert (row["model_answer"], row["status"]) == ("cat", "corrected")


def test_what_is_shown_is_what_is_asked(page, serve, cat):
    page.goto(serve().url)
    names, rocket = page.locator("#previews figcaption"), cat.with_name("rocket.jpg")
    page.get_by_label("A description").fill("A red fox.")
    page.locator("#files").set_input_files(cat)
    page.evaluate(SEND_FILE, ["drop", ""])
    expect(names).to_have_text(["other.png"])
    assert page.locator("#files").input_value() == ""  # else choosing it again does nothing
    page.locator("#files").set_input_files(cat)
    page.evaluate(SEND_FILE, ["paste", "a\tb"])
    page.locator("#second").set_input_files(rocket)
    page.get_by_role("button", name="Swap").click()
    expect(names).to_have_text(["rocket.jpg", "cat.jpg"])
    page.get_by_label("Remove rocket.jpg").click()
    expect(page.get_by_label("A description")).to_be_hidden()
    page.get_by_label("Question").fill("What is it?")
    with page.expect_response("**/api/ask*") as reply:
        page.keyboard.press("Enter")
    row = reply.value.json()
    assert (row["answer"], row["image"], len(row["trace"]["images"])) == ("cat", "cat.jpg", 1)


def test_a_phone_shows_the_work_and_the_failure(page, serve, cat):
    page.set_viewport_size({"width": 375, "height": 500})
    held = []
    page.route("**/api/ask*", lambda route: held.append(route))
    ask(page, serve(), cat, "What is it?")
    expect(page.get_by_text("Working…")).to_be_in_viewport()
    expect(page.get_by_text("1 s.")).to_be_visible()
    held[0].abort()
    expect(page.get_by_role("alert")).to_be_in_viewport()


def test_signing_in_leads_back_to_the_page(page, serve, results):
    token = "a+token with #odd&marks"
    site = serve(results=results, token=token)
    page.goto(site.grid)
    for typed in ("another", token):
        expect(page.get_by_role("alert")).to_have_count(int(typed == token))
        page.get_by_label("Token").fill(typed)
        page.keyboard.press("Enter")
    expect(page.locator(".tile")).to_have_count(4)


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
        (page.locator("a.miss[href]").first.click, "b"),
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
    corrections = page.locator(".endpoint", has_text="Save the right answer for a result")
    for name, kind in [("result", "string, required"), ("image", "file")]:
        expect(corrections.locator(f"th:has(:text-is('{name}')) + td")).to_have_text(kind)
