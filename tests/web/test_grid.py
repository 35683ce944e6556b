import re
from dataclasses import replace

import pytest
from PIL import Image
from playwright.sync_api import expect
from scripted import ColourMatcher, ScriptedModel

from wordsight import Wordsight
from wordsight.files.corrections import Corrections
from wordsight.files.results import read_results, write_results


@pytest.fixture
def site(page, serve, pets):
    site = serve(results=pets(90))
    page.goto(site.grid)
    expect(tile(page, 0)).to_be_visible()
    return site


def tile(page, number):
    return page.get_by_role("option", name=f"{number}.png", exact=True)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page, site):
    expect(page.locator("#saving")).to_have_text("Saved in")
    rows = Corrections(site.table).rows()
    return {int(row["id"]): row["answer"] for row in rows if row["answer"]}


def expect_counts(page, *counts):
    expect(page.locator("#counts b")).to_have_text(list(map(str, counts)))


def test_a_screenful_is_accepted_at_once_and_nothing_unseen(page, site):
    press(page, "a")
    chosen = page.locator(".tile[aria-selected=true]")
    count = chosen.count()
    assert 40 <= count < 90
    expect(chosen.last).to_be_in_viewport(ratio=0.9)
    page.wait_for_function("() => document.querySelector('.tile img').naturalWidth")
    press(page, "Enter")
    assert saved(page, site) == {n: ("cat", "dog", "fox")[n % 3] for n in range(count)}
    expect(tile(page, count)).to_contain_class("cursor")
    expect(tile(page, count)).to_be_in_viewport(ratio=0.9)


def test_select_by_click_range_and_keyboard(page, site):
    tile(page, 1).click()
    tile(page, 4).click()
    tile(page, 6).click(modifiers=["Shift"])
    press(page, "3")
    assert saved(page, site) == dict.fromkeys([1, 4, 5, 6], "fox")
    expect_counts(page, 90, 29, 28, 33)
    press(page, "Home", "Space", "j", "j", "Shift+ArrowRight", "e", *"Do", "Enter")
    assert saved(page, site) == dict.fromkeys([1, 4, 5, 6], "fox") | dict.fromkeys([0, 2, 3], "dog")


def test_undo_restores_what_was_there_even_after_a_reload(page, site):
    press(page, "2", "k", "3", "1", "u")
    assert saved(page, site) == {0: "fox"}
    page.reload()
    expect(tile(page, 1)).to_contain_class("cursor")
    press(page, "u")
    expect(page.locator("#undo")).to_be_enabled()
    expect_counts(page, 90, 29, 31, 30)
    assert saved(page, site) == {0: "dog"}


def test_enter_keeps_a_correction_and_a_double_click_saves_once(page, site):
    page.locator("#offers").get_by_role("button", name="fox").dblclick()
    press(page, "k", "Enter")
    assert saved(page, site) == {0: "fox"}


def test_no_key_is_lost_to_a_filter_or_a_button(page, site):
    page.get_by_label("Order").select_option("sure")
    page.get_by_label("Order").focus()
    press(page, "1")
    page.locator("#counts").get_by_role("button", name="dog").click()
    press(page, "Enter", "/", *"7.png", "Enter", "3")
    expect(page.locator("#progress")).to_have_text("3 of 90 reviewed")
    assert saved(page, site) == {89: "cat", 88: "dog", 67: "fox"}


def test_filters_survive_a_reload(page, site):
    page.locator("#counts").get_by_role("button", name="dog").click()
    page.get_by_label("Lowest confidence").fill("65")
    expect(page.locator("#tally")).to_have_text("15 of 90 rows")
    page.reload()
    expect(page.locator(".caption span")).to_have_text(["dog"] * 15)


def test_a_stale_tab_is_told_and_replaces_nothing(page, site):
    other = page.context.new_page()
    other.goto(site.grid)
    press(other, "3")
    expect(other.locator("#progress")).to_have_text("1 of 90 reviewed")
    assert saved(other, site) == {0: "fox"}
    press(page, "Enter")
    expect(page.locator("#message")).to_contain_text("0.png was changed elsewhere")
    expect(tile(page, 0).locator(".caption span")).to_have_text("fox")
    press(page, "u")
    assert saved(page, site) == {0: "fox"}


def test_answers_given_during_a_restart_are_saved(page, site, serve, tmp_path):
    press(page, "2")
    assert saved(page, site) == {0: "dog"}
    site.stop()
    press(page, "3", "1")
    expect(page.get_by_role("alert")).to_contain_text("not saved yet")
    serve(results=tmp_path / "pets.jsonl", port=site.port)
    expect(page.get_by_role("alert")).to_be_hidden(timeout=15_000)
    assert saved(page, site) == {0: "dog", 1: "fox", 2: "cat"}


def test_every_row_of_a_long_run_can_be_reached(page, serve, pets):
    path = pets(1)
    [row] = read_results(path)
    rows = (replace(row, id=str(n), image=f"{n}.png") for n in range(10_500))
    write_results([path], (replace(r, trace=replace(r.trace, text=r.id)) for r in rows))
    site = serve(results=path)
    page.goto(site.grid)
    press(page, "End", "2")
    expect_counts(page, "10,500", "10,499", 1, 0)
    expect(tile(page, 10_499)).to_be_in_viewport()
    assert page.locator(".tile").count() < 150
    assert saved(page, site) == {10_499: "dog"}


def test_each_variable_has_its_own_rows_counts_and_undo(page, serve, pets):
    site = serve(results=pets(3, ["pet", "toy"]))
    page.goto(site.grid)
    expect(page.locator("#tally")).to_have_text("3 of 3 rows")
    press(page, "2")
    expect_counts(page, 3, 0, 2, 1)
    page.get_by_label("Variable").select_option("toy")
    press(page, "3")
    expect_counts(page, 3, 0, 1, 2)
    press(page, "u", "u")
    expect(page.get_by_label("Variable")).to_have_value("pet")
    expect_counts(page, 3, 1, 1, 1)
    assert saved(page, site) == {}


def test_warnings_are_shown_and_an_unreadable_image_can_be_labelled(page, serve, results):
    rows = list(read_results(results))
    write_results([results], [replace(rows[0], warnings=("The image is blank.",)), *rows[1:]])
    site = serve(results=results)
    page.goto(site.grid)
    press(page, "2")
    page.get_by_label("Show").select_option("warned")
    expect(page.locator(".caption")).to_have_text([re.compile("⚠")])
    press(page, "w")
    expect(page.locator(".ws-warning")).to_contain_text("The image is blank.")
    assert [(row["id"], row["answer"]) for row in Corrections(site.table).rows()] == [
        ("d", "thing")
    ]


def test_the_audit_hides_the_models_answer_and_corrects_the_shares(page, site):
    page.get_by_role("button", name="Draw an audit sample").click()
    expect(page.locator("#audit-state")).to_have_text("0 of 90 done.")
    expect(page.locator(".caption span").first).to_have_text("?")
    press(page, "Enter", "a", "2")
    answers = saved(page, site)
    assert set(answers.values()) == {"dog"}
    assert sorted(answers) != list(range(len(answers)))
    page.get_by_role("link", name="Summary").click()
    expect(page.get_by_text("Corrected share", exact=True)).to_be_visible()


def test_learning_shows_what_changed_and_can_be_taken_back(page, serve, pets):
    site = serve(Wordsight(matcher=ColourMatcher()), pets(90))
    page.goto(site.grid)
    learn = page.get_by_role("button", name="Learn from my answers")
    learn.click()
    expect(page.locator("#message")).to_contain_text("Review a few rows first")
    press(page, "a", "3")
    learn.click()
    expect(page.locator("#message")).to_contain_text("from cat to fox")
    changed = int(page.locator("#message span").text_content().split()[0])
    expect(page.locator(".tile .was")).to_have_count(changed)
    reviewed = len(saved(page, site))
    page.get_by_role("button", name="Back to the model").click()
    left = [sum(n % 3 == pet for n in range(reviewed, 90)) for pet in range(3)]
    expect_counts(page, 90, left[0], left[1], left[2] + reviewed)


def test_a_sure_answer_is_described_only_when_someone_asks(page, serve, cat, tmp_path):
    eyes = ScriptedModel(lambda asked: {"a cat on a rug" if asked.reply_start else "cat": 0.99})
    sight = Wordsight(vision=eyes, llm=ScriptedModel())
    write_results([tmp_path / "sure.jsonl"], sight.run([{"image": cat}], "What is it?"))
    page.goto(serve(sight, tmp_path / "sure.jsonl").grid)
    press(page, "w")
    expect(page.locator("#card")).to_contain_text("Not asked")
    assert not any(request.reply_start for request in eyes.requests)
    page.get_by_role("button", name="Describe the image").click()
    expect(page.locator(".ws-words")).to_contain_text("a cat on a rug")


def test_an_upload_gets_its_images_from_the_browser(page, serve, sight, tmp_path):
    (tmp_path / "scans").mkdir()
    for name in ("a.tif", "b.tif"):
        Image.effect_noise((32, 32), 60).save(tmp_path / "scans" / name)
    write_results([tmp_path / "scans.jsonl"], sight.run(tmp_path / "scans", "What is it?"))
    Image.effect_noise((32, 32), 20).save(tmp_path / "scans/b.tif")
    (tmp_path / "other").mkdir()
    (tmp_path / "other/note.txt").write_text("no image")
    page.add_init_script("delete Crypto.prototype.subtle")  # as on a page without HTTPS
    page.goto(f"{serve().url}/review")
    page.get_by_label("Results file").set_input_files(tmp_path / "scans.jsonl")
    expect(page.get_by_text("Image not loaded")).to_have_count(2)
    page.locator("#folder").set_input_files(tmp_path / "other")
    expect(page.locator("#message")).to_contain_text("That folder lacks all the 2 images")
    page.locator("#folder").set_input_files(tmp_path / "scans")
    expect(page.get_by_text("not the image that the models saw: b.tif")).to_be_visible()
    page.wait_for_function("() => document.querySelector('.tile img')?.naturalWidth")
