import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from loopback import LoopbackServer, chat_only

from wordsight.cli.main import run
from wordsight.files.cache import replies_store
from wordsight.settings import Settings


def test_ask_keeps_order_and_counts_everything(cli):
    Path("photos/broken.jpg").touch()
    Path("photos/notes.txt").touch()
    done = cli("ask", "photos", "What?", "Where?", "--json")
    assert done.status == 1
    assert [(row["id"], row["status"]) for row in done.rows[::2]] == [
        ("blue.png", "ok"),
        ("broken.jpg", "error"),
        ("green.png", "ok"),
        ("red.png", "ok"),
    ]
    assert "9 inputs = 6 answered + 2 errors + 1 skipped" in done.err


def test_classify_never_shows_the_rows_own_label(cli):
    Path("t.csv").write_text("image,Caption,label\nphotos/red.png,best day,SECRET\n")
    options = ("--labels", 'a cat, "x, y"', "--column=text=Caption", "--json")
    done = cli("classify", "t.csv", *options, colours={"cat": "red"})
    (row,) = done.rows
    assert (row["answer"], row["label"]) == ("a cat", "SECRET")
    assert row["trace"]["choices"] == ["a cat", "x, y"]
    prompts = str(done.llm.requests + done.vision.requests)
    assert "best day" in prompts
    assert "SECRET" not in prompts
    assert "image=image, text=Caption; passed through: label" in done.err


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx", ".parquet"])
def test_any_output_of_describe_replaces_the_vision_model(cli, suffix):
    assert cli("describe", "photos", "-o", f"words{suffix}").status == 0
    done = cli("ask", "photos", "What?", "--descriptions", f"words{suffix}", "--json")
    assert [row["answer"] for row in done.rows] == ["cat"] * 3
    assert not done.vision.requests


def test_a_replaced_photo_does_not_get_its_old_words(cli):
    cli("describe", "photos", "-o", "words.jsonl")
    Path("photos/red.png").write_bytes(Path("photos/red.png").read_bytes() + b"\0")
    done = cli("ask", "photos", "What?", "--descriptions", "words.jsonl")
    assert {p.source.name for r in done.vision.requests for p in r.pictures} == {"red.png"}
    assert "no entry fits 1 row" in done.err


def test_examples_are_read_like_the_input(cli):
    Path("t.csv").write_text("File,text\nred.png,hello\n")
    Path("e.csv").write_text("File,label\nblue.png,a whale\ngreen.png,\n")
    table = ["--column", "image=File", "--image-root", "photos"]
    done = cli("ask", "t.csv", "What?", "--examples=e.csv", "--select=random", *table, "--json")
    assert [(e["question"], e["answer"]) for e in done.rows[0]["trace"]["examples"]] == [
        ("What?", "a whale")
    ]


def test_text_reaches_the_terminal_as_text(cli):
    done = cli("ask", "photos/red.png", "[bold]Why \x1b[2J:cat:?", "--explain")
    assert "\x1b" not in done.out
    assert "[bold]Why \\x1b[2J:cat:?" in done.out
    assert "Candidates: cat" in done.out


def test_options_win_over_the_config_file(cli):
    Path("c.toml").write_text('method = "direct"\nmin-confidence = 1\n')
    (row,) = cli("ask", "photos/red.png", "Q?", "--config=c.toml", "--method=blind", "--json").rows
    assert (row["trace"]["method"], row["needs_review"]) == ("blind", True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("ask nowhere Q", "no file or folder nowhere"),
        ("ask photos", "give a question"),
        ("ask photos/red.png photos/blue.png Q", "is an image, not a question"),
        ("ask photos Q --metod auto", "--method"),
        ("ask photos Q --method best", "'best'"),
        ("ask photos Q --shots many", "shots"),
        ("ask photos Q --config none.toml", "none.toml"),
        ("ask photos Q --column colour=x", "colour"),
        ("ask photos Q -o out.doc", "must end in"),
        ("ask photos Q -o photos/red.png/out.csv", "red.png"),
        ("classify photos", "--labels"),
        ("classify photos --labels one", "at least two"),
        ("classify photos --labels a,b,A", "twice"),
        ("classify photos --labels " + ",".join(map(str, range(1001))), "limit is 1,000"),
    ],
    ids=lambda value: value[:40],
)
def test_bad_arguments_get_one_line(cli, arguments, cause):
    done = cli(*arguments.split())
    assert (done.status, done.err.count("\n"), done.out) == (2, 1, "")
    assert cause in done.err


def test_a_fault_in_the_last_line_costs_no_model_time(cli):
    Path("t.csv").write_text("description\n" + "a cat\n" * 500 + '"open')
    done = cli("ask", "t.csv", "What?")
    assert (done.status, done.llm.requests) == (2, [])
    assert "line 502" in done.err


def test_too_many_rows_for_a_sheet_are_refused_before_the_run(cli, monkeypatch):
    monkeypatch.setattr("wordsight.files.tables.writing.EXCEL_ROWS", 2)
    done = cli("ask", "photos", "What?", "-o", "o.xlsx")
    assert (done.status, done.vision.requests) == (2, [])


def test_a_dry_run_estimates_from_a_sample_and_writes_nothing(cli):
    Path("t.csv").write_text("description\n" + "".join(f"cat {n}\n" for n in range(1000)))
    command = ("ask", "t.csv", "What?", "-o", "out/o.jsonl")
    dry = cli(*command, "--dry-run", "--json")
    assert len(dry.llm.requests) == 12
    assert not Path("out").exists()
    (cost,), real = dry.rows, cli(*command)
    assert cost["requests"] == len(real.llm.requests) == 1000
    on_disk = sum(path.stat().st_size for path in Path("out").iterdir())
    assert cost["output_bytes"] == pytest.approx(on_disk, rel=0.5)
    assert cli(*command, "--dry-run").out.startswith("0 rows to do")


def test_a_dry_run_spends_few_requests_and_says_how_many(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "t.csv").write_text("description\n" + "".join(f"cat {n}\n" for n in range(500)))
    server = LoopbackServer(chat_only("cat", [{"cat": 0.9}]))
    options = ["--llm=openai:big", "--base-url", server.url, "--dry-run", "--json"]
    try:
        assert run(["ask", str(tmp_path / "t.csv"), "What?", *options]) == 0
    finally:
        server.stop()
    cost = json.loads(capsys.readouterr().out)
    assert len(server.sent("What?")) == 4
    assert cost["requests_spent"] == len(server.bodies) < 10
    assert 500 <= cost["requests"] < 510


def test_cache_clear_removes_only_our_files(empty_cache, capsys):
    replies_store().put({"a": b"x"})
    shutil.copy(__file__, empty_cache / "mine.sqlite")
    assert run(["cache", "info", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["replies"]["entries"] == 1
    assert run(["cache", "clear"]) == 0
    assert [path.name for path in empty_cache.iterdir()] == ["mine.sqlite"]


def test_a_skipped_file_counts_once_though_labelling_reads_the_folder_twice(cli):
    Path("photos/notes.txt").touch()
    done = cli("classify", "photos", "--labels", "red,green")
    assert "4 inputs = 3 answered + 0 errors + 1 skipped" in done.err


def test_every_setting_is_an_option_and_in_the_reference(cli):
    reference = (Path(__file__).parents[2] / "docs/reference.md").read_text()
    shown = cli("ask", "--help").out
    for name in Settings.model_fields:
        option = "--" + name.replace("_", "-")
        assert option in shown
        assert option in reference


def test_help_has_the_common_options_first_and_none_that_the_command_ignores(cli):
    shown = cli("classify", "--help").out
    places = [shown.index(f"  {name} ") for name in ("--labels", "--examples", "--column", "--llm")]
    assert places == sorted(places)
    assert "--rq-" not in shown
    assert "--llm" not in cli("describe", "--help").out
    assert "Other settings" not in cli("ask", "--help").out, "give it a group in cli/help.py"


def test_repeated_lists_are_joined(cli):
    for command in (
        "classify photos --labels a,b --labels c",
        "ask photos --choices a --choices b|c",
    ):
        assert cli(*command.split(), "--json").rows[0]["trace"]["choices"] == ["a", "b", "c"]


@pytest.mark.parametrize("module", ["typer", "pydantic", "numpy"])
def test_ctrl_c_while_the_program_loads_leaves_no_traceback(module):
    script = f"""
import signal, sys
class Interrupter:
    def find_spec(self, name, *_):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise ImportError("as a compiled library would") from None
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupter())
sys.argv[1:] = ["describe", "nowhere"]
from wordsight.__main__ import main
main()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), done.stderr[:8]) == (3, 1, "Stopped:")


def test_help_imports_nothing_heavy():
    script = "import sys; from wordsight.cli.main import run; run(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "PIL", "pyarrow", "torch", "openai"} & set(loaded)
