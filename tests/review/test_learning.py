from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scripted import ColourMatcher

from wordsight import UsageError, Wordsight
from wordsight.files.corrections import Corrections
from wordsight.files.images import content_hash
from wordsight.files.results import read_results, write_results
from wordsight.reason.calibration.relearn import relearn
from wordsight.records import Candidate, Result, SeenImage, Trace
from wordsight.review.learning import forget, learn
from wordsight.review.saving import save_answers
from wordsight.review.state import Review
from wordsight.runs.variables import gathered

RESULTS, TABLE = Path("results.jsonl"), Path("corrections.csv")
TRUTHS = ["ripe", "raw"] * 20


@pytest.fixture
def review(photos):
    """The model calls every photo ripe, and the reviewer has seen ten. Red ones are ripe."""
    rows = []
    for n, truth in enumerate(TRUTHS):
        photo = Path(f"photos/{n}.png").absolute()
        Image.new("RGB", (8, 8), (220, n, 20) if truth == "ripe" else (n, 220, 20)).save(photo)
        trace = Trace(images=(SeenImage(str(photo), content_hash(photo)),), choices=("ripe", "raw"))
        candidates = (Candidate("ripe", 0.6), Candidate("raw", 0.4))
        row = Result(str(n), photo.name, "ok", "answer", "", "ripe", 0.6, candidates)
        rows.append(replace(row, trace=trace))
    write_results([RESULTS], rows)
    opened = Review.open(RESULTS, TABLE)
    save_answers(opened, dict(zip(opened.entries.all[:10], TRUTHS, strict=False)))
    return opened


def exported():
    Wordsight.export(RESULTS, "checked.jsonl", overwrite=True)
    return list(read_results(Path("checked.jsonl")))


def test_learned_labels_are_exported_and_pass_for_no_persons(review):
    table = TABLE.read_bytes()
    assert learn(review, "", ColourMatcher()) == {("ripe", "raw"): 15}
    rows = exported()
    assert [row.answer for row in rows] == TRUTHS
    marks = [(row.columns["reviewed"], row.columns["learned"]) for row in rows]
    assert marks == [("yes", False)] * 10 + [("no", True)] * 30
    assert TABLE.read_bytes() == table
    [summary] = Wordsight.summarise(RESULTS)
    assert ([share.count for share in summary.shares], summary.corrected) == ([20, 20], False)
    assert Wordsight.report(RESULTS).read_text("utf-8").count("Learned from reviewed rows") == 30


def test_a_reviewed_row_is_never_relabelled(review):
    save_answers(review, {review.entries.all[10]: "raw"})  # against all likeness
    learn(review, "", ColourMatcher())
    save_answers(review, {review.entries.all[11]: "ripe"})
    assert [row.answer for row in exported()[10:14]] == ["raw", "ripe", "ripe", "raw"]


def test_learning_again_needs_no_image_and_reports_only_news(review):
    matcher = ColourMatcher()
    learn(review, "", matcher)
    uploaded = Review(read_results(RESULTS), Corrections(TABLE), None, review.run)
    assert (learn(uploaded, "", matcher), matcher.images) == ({}, 40)


def test_labels_that_meant_nothing_to_the_model_become_sure_but_not_for_a_stranger(review):
    Image.new("RGB", (8, 8), "blue").save(stranger := Path("photos/39.png").absolute())
    doubted = (Candidate("ripe", 0.002), Candidate("raw", 0.001))
    *rows, last = (replace(row, candidates=doubted) for row in read_results(RESULTS))
    seen = (SeenImage(str(stranger), content_hash(stranger)),)
    write_results([RESULTS], [*rows, replace(last, trace=replace(last.trace, images=seen))])
    learn(Review.open(RESULTS, TABLE), "", ColourMatcher())
    assert [row.id for row in exported() if row.needs_review] == ["39"]


def test_only_the_chosen_variable_of_a_codebook_is_relabelled(review):
    questions = {"state": "Is it ripe?", "wish": "How do you want it?"}
    rows = [
        gathered({name: replace(row, question=question) for name, question in questions.items()})
        for row in read_results(RESULTS)
    ]
    write_results([RESULTS], rows)
    coded = Review.open(RESULTS, TABLE)
    save_answers(coded, dict(zip(coded.entries.by_variable["state"][:10], TRUTHS, strict=False)))
    learn(coded, "state", ColourMatcher())
    answers = [[part.answer for part in row.trace.variables.values()] for row in exported()]
    assert answers == [[truth, "ripe"] for truth in TRUTHS]


def test_a_post_that_was_read_is_not_overruled_by_its_look(review):
    rows = []
    for n, row in enumerate(read_results(RESULTS)):
        said, other = ("raw", "ripe") if n == 38 else (TRUTHS[n], TRUTHS[n - 1])
        candidates = (Candidate(said, 0.85), Candidate(other, 0.15))
        trace = replace(row.trace, text=f"post {n}")
        rows.append(replace(row, answer=said, candidates=candidates, trace=trace))
    write_results([RESULTS], rows)
    posts = Review.open(RESULTS, TABLE)
    save_answers(posts, dict(zip(posts.entries.all[:10], TRUTHS, strict=False)))
    assert not learn(posts, "", ColourMatcher())


def test_a_changed_photo_is_left_as_it_was(review):
    Image.new("RGB", (8, 8), "green").save("photos/39.png")
    assert learn(review, "", ColourMatcher()).total() == 14
    assert 40 not in review.learned


def test_learned_labels_hold_for_their_run_until_forgotten(review):
    learn(review, "", ColourMatcher())
    write_results([Path("again.jsonl")], list(read_results(RESULTS))[1:])
    assert not Review.open(Path("again.jsonl"), TABLE).learned
    forget(review, "")
    assert [row.answer for row in exported()[10:]] == ["ripe"] * 30


def test_learning_with_no_image_at_hand_says_so(review):
    with pytest.raises(UsageError, match="none is at hand"):
        learn(Review(read_results(RESULTS), Corrections(TABLE), None), "", ColourMatcher())


def test_labels_that_nobody_has_reviewed_keep_their_rows():
    """Forty kinds in eight families of lookalikes, all labelled right, and few reviewed."""
    random, truths = np.random.default_rng(0), np.arange(400) % 40
    families, kinds = random.normal(size=(8, 64)), random.normal(size=(40, 64))
    vectors = families[truths // 5] + 0.4 * kinds[truths] + 0.3 * random.normal(size=(400, 64))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    chances = 0.1 * np.eye(8).repeat(5, axis=1)[truths // 5] + 0.5 * np.eye(40)[truths]
    reviewed = {int(n): int(truths[n]) for n in random.choice(400, 25, replace=False)}
    assert (relearn(vectors, chances, reviewed).argmax(axis=1) == truths).all()
