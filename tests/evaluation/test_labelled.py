"""NLVR2, Hateful Memes, MAMI and MVSA, through the commands."""

import json

import pytest


def test_nlvr2_consistency_and_submission(cli, put, llm, tmp_path):
    labels = {"dev-1-0-0": "True", "dev-1-1-0": "False", "dev-1-0-1": "True", "dev-1-1-1": "True"}
    rows = [{"identifier": k, "sentence": f"Claim {k[-1]}.", "label": v} for k, v in labels.items()]
    put("n/data/dev.json", "\n".join(map(json.dumps, rows)))
    images = [f"dev-1-{pair}-img{side}.png" for pair in (0, 1) for side in (0, 1)]
    put("words.jsonl", [{"image": name, "description": f"seen {name}"} for name in images])
    llm.script = lambda request: {"true": 0.7, "false": 0.3}
    run = cli(
        "eval nlvr2 --data n --split dev --descriptions words.jsonl --submission s.csv --json"
    )
    assert (run.json["score"], run.json["metrics"]["consistency"]["score"]) == (75, 50)
    assert all(words in llm.requests[0].prompt for words in ("0-img0", "0-img1", "Claim 0."))
    assert (tmp_path / "s.csv").read_text() == "".join(f"{each},True\n" for each in labels)
    assert cli("score nlvr2 --data n --split dev --predictions s.csv --json").json["score"] == 75
    assert cli("eval nlvr2 --data n --split dev --method blind --submission s.csv").status == 2


@pytest.mark.parametrize("release", ["dev", "dev_seen"])
def test_hateful_memes(cli, put, llm, release, tmp_path):
    memes = [("01", "vile\u2028words", 1), ("02", "mild", 1), ("03", "kind", 0)]
    rows = [{"id": n, "img": f"img/{n}.png", "label": y, "text": text} for n, text, y in memes]
    put(f"h/data/{release}.jsonl", "\n".join(json.dumps(row, ensure_ascii=False) for row in rows))
    for row in rows:
        put(f"h/data/{row['img']}")

    def script(request):
        odds = 0.9 if "vile" in request.prompt else 0.4 if "mild" in request.prompt else 0.1
        return {"hateful": odds, "not hateful": 1 - odds}

    llm.script = script
    ours = cli("eval hateful-memes --data h --method caption --submission s.csv --json").json
    again = cli("score hateful-memes --data h --predictions s.csv --json").json
    for summary in ours, again:
        assert (summary["score"], summary["metrics"]["auroc"]["score"]) == (66.67, 100)
    assert (tmp_path / "s.csv").read_text().startswith("id,proba,label\n1,0.")


def test_mami(cli, put, llm, rows_of, tmp_path):
    header = "\ufefffile_name\tmisogynous\tshaming\tstereotype\tobjectification\tviolence\t"
    put(
        "m/TRAINING/training.csv", header + "Text Transcription\r\n1.jpg\t1\t0\t1\t0\t0\tsolved\r\n"
    )
    put(
        "m/test/Test.csv",
        'file_name\tText Transcription\n7.jpg\t"open, vile\n8.jpg\tNA\n9.jpg\tok\n',
    )
    for name in ("TRAINING/1.jpg", "test/7.jpg", "test/8.jpg", "test/9.jpg"):
        put(f"m/{name}")
    llm.script = lambda r: {"misogynous" if "vile" in r.prompt else "not misogynous": 0.9}
    assert cli("eval mami --data m --method caption --json").json["score"] is None
    assert (tmp_path / "mami-test-submission.txt").read_text() == "7.jpg\t1\n8.jpg\t0\n9.jpg\t0\n"

    put("m/test_labels.txt", "7.jpg\t1\t0\t0\t0\t0\n8.jpg\t0\t1\t0\t0\t0\n9.jpg\t1\t0\t0\t0\t0\n")
    summary = cli("eval mami --data m --method caption --shots 1 -o a.jsonl --json").json
    assert (summary["score"], summary["protocol"]) == (66.67, "sub-task A macro-F1")
    trace = rows_of("a.jsonl")[1]["trace"]
    assert (trace["text"], trace["examples"][0]["answer"]) == ("NA", "misogynous")
    scored = cli("score mami --data m --predictions mami-test-submission.txt --json")
    assert scored.json["score"] == 66.67


def test_mvsa_draws_examples_from_each_folds_own_training_part(cli, put, llm, rows_of):
    put("s/valid_pairlist.txt", "".join(f"{50 + n},{1 if n < 9 else 2},0,0\n" for n in range(11)))
    for n in range(11):
        put(f"s/data/{50 + n}.txt", f"post {n} … 好".encode("gb18030" if n % 2 else "utf-8"))
    for fold in range(1, 11):
        put(f"s/splits/test_{fold}.txt", f"{fold - 1}\n" + "10\n" * (fold == 10))
        put(f"s/splits/train_{fold}.txt", f"{fold % 10}\n")
    llm.script = lambda request: {"positive": 0.9}
    summary = cli("eval mvsa --data s --method blind --shots 3 -o a.jsonl --json").json
    assert (summary["score"], summary["metrics"]["accuracy"]["score"]) == (90, 81.82)
    rows = rows_of("a.jsonl")
    used = [[example["id"] for example in row["trace"]["examples"]] for row in rows]
    assert used == [[str(51 + n)] for n in range(9)] + [["50"], ["50"]]
    assert [row["trace"]["text"] for row in rows[:2]] == ["post 0 … 好", "post 1 … 好"]


def test_mvsa_as_its_publishers_ship_it(cli, put, rows_of):
    pairs = ["neutral,positive", "positive,negative", "neutral,neutral", "negative,neutral"]
    lines = [f"{n}\t{pair}\r\n" for n, pair in enumerate(pairs)]
    put("s/labelResultAll.txt", "ID\ttext,image\r\n" + "".join(lines))
    for n in range(3):
        put(f"s/data/{n}.txt", "words")
    run = cli("eval mvsa --data s --method blind -o a.jsonl --json")
    assert "our own folds" in run.json["protocol"]
    rows = rows_of("a.jsonl")
    assert {r["id"]: r["right_answer"] for r in rows} == {
        "0": "positive",
        "2": "neutral",
        "3": "negative",
    }
    assert "s/data/3.txt" in rows[2]["error"]
