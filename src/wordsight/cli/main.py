"""The `wordsight` command: its subcommands, and how every failure ends."""

import errno
import inspect
import io
import logging
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from wordsight.cli import cache, commands, evaluation, export, find, fluency, summary, web
from wordsight.cli.help import GroupedHelp
from wordsight.errors import RunStoppedError, WordsightError
from wordsight.release import VERSION
from wordsight.render.plain import one_line

UNUSABLE, STOPPED = 2, 3
_TYPER_INTERRUPTED = 130

app = typer.Typer(
    help="Answer questions about images, and label them, with a text-only language model.",
    add_completion=False,
    rich_markup_mode=None,  # plain help is quicker, and brackets in it stay brackets
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
# Commands, in the order that --help lists them.
app.command()(commands.describe)
app.command()(commands.ask)
app.command()(commands.classify)
app.command()(find.find)
app.command()(web.report)
app.command()(web.serve)
app.command()(summary.summary)
app.command()(export.export)
app.command("eval")(evaluation.evaluate)
app.command()(evaluation.score)
app.command()(evaluation.compare)
app.command()(evaluation.sweep)
app.command()(fluency.train_fluency)
app.add_typer(cache.app, name="cache")
for _command in app.registered_commands:
    _command.cls = GroupedHelp
    _command.short_help = inspect.getdoc(_command.callback)  # whole, not cut to one line


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    if version:
        typer.echo(f"wordsight {VERSION}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because a progress bar redirects it.
        print(one_line(record.getMessage()), file=sys.stderr)


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    log, handler = logging.getLogger("wordsight"), _StandardError()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        status = app(arguments, prog_name="wordsight", standalone_mode=False)
        if status == _TYPER_INTERRUPTED:
            raise RunStoppedError("interrupted; the same command goes on from here")
    except RunStoppedError as error:
        log.error("Stopped: %s", error)
        return STOPPED
    except typer.TyperException as error:
        log.error("Error: %s", error.format_message())
        return UNUSABLE
    except WordsightError as error:
        log.error("Error: %s", error)
        return UNUSABLE
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            log.error("Stopped: the disk is full; make room, and the same command goes on")
            return STOPPED
        log.error("Error: %s", error)
        return UNUSABLE
    else:
        return status if isinstance(status, int) else 0
    finally:
        log.removeHandler(handler)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    sys.exit(run())
