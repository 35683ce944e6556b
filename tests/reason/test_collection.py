import json

import numpy as np
import pytest
from PIL import Image
from scripted import ScriptedModel

from wordsight import Wordsight
from wordsight.reason.calibration.relearn import relearn

LABELS = ["zero", "one", "two"]


class Leaning:
    """An image's red is its label's number, and its green seeds some noise. It favours "zero"."""

    name = identity = "leaning"
    side = 4

    def __init__(self, lean, fit=0.0):
        self.lean, self.fit = lean, fit

    def embed(self, texts):
        return np.eye(40, dtype=np.float32)[[[e in t for e in LABELS].index(True) for t in texts]]

    def embed_images(self, pixels):
        return np.array([self.vector(*each[2, 2, :2]) for each in pixels], np.float32)

    def vector(self, label, seed):
        vector = np.random.default_rng([label, seed]).normal(0, 0.04, 40)
        vector[[label, 10 + label, 39]] += 0.2, 0.3, 0.8
        vector[0] += self.lean
        return vector / np.linalg.norm(vector)

    def logits(self, cosines):
        return 25 * cosines - 5 + self.fit


def folder(path, labels, start=0):
    for n, label in enumerate(labels, start):
        image = Image.new("RGB", (4, 4), (label, n, 0))
        image.putpixel((0, 0), (255, 255, 255))
        image.save(path / f"{n:03}-{label}.png")
    return path


def accuracy(results):
    return np.mean([each.answer == LABELS[int(each.id[4])] for each in results])


def label(path, matcher, vision=None, **options):
    sight = Wordsight(matcher=matcher, vision=ScriptedModel(vision, identity="eyes"))
    return list(sight.classify_all(path, LABELS, **options))


def one_at_a_time(path, matcher):
    rows = ({"id": each.name, "image": each} for each in path.glob("*.png"))
    return list(Wordsight(matcher=matcher, effort="low").classify_all(rows, LABELS))


def test_a_mixed_collection_evens_out_the_matchers_lean(tmp_path):
    photos, matcher = folder(tmp_path, [0, 1, 2] * 30), Leaning(0.15)
    assert accuracy(one_at_a_time(photos, matcher)) < 0.93
    assert accuracy(label(photos, matcher)) == 1


@pytest.mark.parametrize("common", [0, 1])
def test_a_collection_of_mostly_one_label_stays_so(tmp_path, common):
    photos = folder(tmp_path, [common] * 81 + [0, 1, 2] * 3)
    assert accuracy(label(photos, Leaning(0.03))) > 0.97


def test_the_vision_model_tells_a_strong_lean_from_a_common_label(tmp_path):
    def vision(request):
        source = request.pictures[0].source
        seen = None if isinstance(source, Image.Image) else int(source.stem[4])
        return {"x": 1} if seen is None else {LABELS[seen]: 0.9, "abc"[seen]: 0.9, "yes": 0.9}

    photos, matcher = folder(tmp_path, [0, 1, 2] * 30), Leaning(0.35, fit=-8)
    assert accuracy(one_at_a_time(photos, matcher)) < 0.4
    assert accuracy(label(photos, matcher, vision)) == 1


def test_the_fit_is_kept_so_that_added_files_change_no_row(tmp_path):
    (photos := tmp_path / "photos").mkdir()
    output, matcher = tmp_path / "labels.jsonl", Leaning(0.13)
    first = label(folder(photos, [0, 1, 2] * 10), matcher, output=output)
    folder(photos, [1] * 100, start=30)
    (photos / "999-0.png").write_bytes((photos / "000-0.png").read_bytes() + b"\0")
    second = label(photos, matcher, output=output)
    assert [each.candidates for each in second[:30]] == [each.candidates for each in first]
    assert second[-1].confidence == pytest.approx(first[0].confidence)
    assert "collection" in json.dumps([each.scorer for each in second[-1].trace.opinions])


def test_a_few_reviewed_rows_mend_the_others():
    truth, matcher = np.arange(300) % 3, Leaning(0)
    vectors = np.array([matcher.vector(label, n) for n, label in enumerate(truth)])
    mistaken = np.array([[0.8, 0.1, 0.1], [0.6, 0.3, 0.1], [0.1, 0.1, 0.8]])[truth]
    mended = relearn(vectors, mistaken, {n: truth[n] for n in range(9)})
    assert np.mean(mended.argmax(axis=1) == truth) > 0.97


def test_answers_that_fit_no_photo_in_words_are_doubted_only_as_bare_labels(tmp_path):
    path, matcher = folder(tmp_path, [0, 1, 2] * 10), Leaning(0, fit=-15)
    vision = {"no": 0.9, "yes": 0.01}
    assert all(each.needs_review for each in label(path, matcher, vision))
    asked = label(path, matcher, vision, question="How many are there?")
    assert np.median([each.confidence for each in asked]) > 0.6
