from pathlib import Path

from wordsight.files.inputs import read_examples
from wordsight.review.saving import draw_audit, save_answers


def drawn(review):
    places = review.audit("").places
    return [review.entries.all[number - 1] for number in sorted(places, key=places.get)]


def audited(review):
    return {row.result.image for row in review.rows() if row.answers[0].audited}


def test_only_the_finished_start_of_the_draw_is_audited(photos, run):
    photos(20)
    review = run()
    draw_audit(review, "", 5)
    sample = drawn(review)
    others = [entry for entry in review.entries.all if entry not in sample]
    save_answers(review, dict.fromkeys([*sample[:2], sample[3], *others], "dog"))
    assert audited(run()) == {entry.name for entry in sample[:2]}
    assert "Only the first 2 rows" in review.audit("").note
    save_answers(review, {sample[2]: "cat"})
    assert audited(run()) == {entry.name for entry in sample[:4]}
    save_answers(review, {sample[0]: None})
    assert (audited(run()), run().audit("").drawn) == (set(), 5)
    assert len(read_examples(Path("corrections.csv"))) == 18


def test_the_draw_does_not_depend_on_what_was_reviewed(photos, run):
    photos(20)
    untouched, worked_on = run(table="other.csv"), run()
    save_answers(worked_on, dict.fromkeys(worked_on.entries.all[:10], "dog"))
    draw_audit(untouched, "", 8)
    for _ in range(2):
        draw_audit(worked_on, "", 4)
    names = [entry.name for entry in drawn(untouched)]
    assert [entry.name for entry in drawn(worked_on)] == names != sorted(names)
    assert len(worked_on.answers) == 10


def test_a_sample_outlasts_small_changes_but_not_a_grown_run(photos, run):
    photos(20)
    review = run()
    draw_audit(review, "", 6)
    save_answers(review, dict.fromkeys(drawn(review), "dog"))
    photos(21)
    assert len(audited(run(labels=("dog", "cat", "fox")))) == 6
    photos(40)
    review = run()
    assert (audited(review), review.audit("").outdated) == (set(), True)
    draw_audit(review, "", 6)
    assert (run().audit("").drawn, run().audit("").outdated, len(run().answers)) == (6, False, 6)


def test_taking_a_label_away_leaves_a_gap_in_the_sample(photos, run):
    photos(6)
    review = run(labels=("cat", "dog", "fox"))
    draw_audit(review, "", 3)
    sample = drawn(review)
    save_answers(review, dict(zip(sample, ("dog", "fox", "dog"), strict=True)))
    assert audited(run()) == {sample[0].name}
