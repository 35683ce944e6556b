"""What can be checked without running anything: links, options, and the files that are shown."""

import re
import shlex
import tomllib
from itertools import groupby
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import typer
from docs.pages import PAGES, ROOT, anchors, blocks, inline_tokens, name_of

from wordsight.cli.main import app
from wordsight.errors import UsageError
from wordsight.jobs.options import written_options
from wordsight.settings import Settings

WORDSIGHT = typer.main.get_command(app)
each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def broken_links(page):
    for token in inline_tokens(page):
        link = token.attrs.get("href") or token.attrs.get("src")
        if link and not (url := urlsplit(link)).scheme:
            target = page.parent / url.path if url.path else page
            if not target.exists() or (url.fragment and url.fragment not in anchors(target)):
                yield link


def wordsight_commands(script):
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.shlex(line, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        for _, group in groupby(words, lambda word: word in ("&&", "&", "|", ";", ">")):
            program, *arguments = [*group]
            while "=" in program and arguments:  # a variable for this command
                program, *arguments = arguments
            if Path(program).name == "wordsight":
                yield arguments


def parse(arguments):
    command = WORDSIGHT
    while arguments and arguments[0] in getattr(command, "commands", ()):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    assert not hasattr(command, "commands"), f"there is no command {arguments}"
    given = command.make_context("wordsight", list(arguments)).params
    # A value in capitals stands for the reader's own.
    settings = {name: given.get(name) for name in Settings.model_fields}
    written_options({k: v for k, v in settings.items() if v and not str(v).isupper()}, ROOT)


def options_of(command):
    own = {"--help", *(name for parameter in command.params for name in parameter.opts)}
    return own.union(*map(options_of, getattr(command, "commands", {}).values()))


@each_page
def test_links_and_anchors_lead_somewhere(page):
    assert list(broken_links(page)) == []


@each_page
def test_commands_fit_the_real_options(page):
    for block in blocks(page):
        if block.language == "sh":
            for arguments in wordsight_commands(block.code):
                parse(arguments)
        elif block.language == "python":
            compile(block.code, block.place, "exec")

    # The text may also speak of the options of other programs that the page shows.
    known = options_of(WORDSIGHT).union(*(block.code.split() for block in blocks(page)))
    spans = [token.content for token in inline_tokens(page) if token.type == "code_inline"]
    ours = " ".join(span for span in spans if span.startswith(("--", "wordsight ")))
    assert set(re.findall(r"--[a-z][a-z-]*", ours)) - known == set()


@each_page
def test_toml_blocks_are_the_files_that_the_commands_use(page):
    for block in blocks(page):
        if block.language == "toml":
            assert tomllib.loads(block.code)
            assert block.notes.keys() & {"file", "not run"}, f"{block.place} names no file"
        if "file" in block.notes:
            assert block.code == (ROOT / block.notes["file"]).read_text(encoding="utf-8")


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# 1. A `b`\n[x](#1-a-b) [x](#c) [x](gone.md) ![x](gone.png) [x](page.md)")
    assert list(broken_links(page)) == ["#c", "gone.md", "gone.png"]


@pytest.mark.parametrize(
    "script",
    [
        "cd x && A=1 .venv/bin/wordsight ask photos \\\n --gone",
        "wordsight ask photos --method gone",
        "wordsight eval okvqa  # --data DIR",
    ],
)
def test_a_wrong_command_is_found(script):
    [arguments] = wordsight_commands(script)
    with pytest.raises((typer.TyperException, UsageError)):
        parse(arguments)
