import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image
from scripted import ColourMatcher, ScriptedModel

from wordsight import api
from wordsight.cli.main import run


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command line with scripted models, in a folder that has `photos/`."""
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for colour in ("blue", "green", "red"):
        Image.new("RGB", (8, 8), colour).save(f"photos/{colour}.png")
    real = api.Wordsight

    def command(*arguments, script=None, revision="1", colours=None):
        llm = ScriptedModel(script, "llm", identity=f"llm {revision}")
        vision = ScriptedModel(script, "vision", identity="vision")
        matcher = ColourMatcher(colours, identity=f"colours {colours}")

        class Scripted(real):
            def __init__(self, **options):
                super().__init__(**options, llm=llm, vision=vision, matcher=matcher)

        monkeypatch.setattr(api, "Wordsight", Scripted)
        # A new cache each time shows what the journal alone remembers.
        command.runs += 1
        monkeypatch.setenv("WORDSIGHT_CACHE", str(tmp_path / f"cache{command.runs}"))
        status = run(arguments)
        out, err = capsys.readouterr()
        rows = [json.loads(line) for line in out.splitlines()] if "--json" in arguments else None
        return SimpleNamespace(status=status, out=out, err=err, rows=rows, llm=llm, vision=vision)

    command.runs = 0
    return command
