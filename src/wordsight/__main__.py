"""Where `wordsight` and `python -m wordsight` start, before any slow import."""

import signal
import sys

STOPPED = 3


def main() -> None:
    interrupted = False

    def interrupt(number: int, frame: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)  # a scheduler's stop is a Ctrl-C
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, interrupt)
    try:
        from wordsight.cli.main import main as run_command

        run_command()
    except (KeyboardInterrupt, Exception):
        # A library that is interrupted while it loads may raise anything.
        if not interrupted:
            raise
        print("Stopped: interrupted; the same command goes on from here", file=sys.stderr)
        sys.exit(STOPPED)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback as the process winds up


if __name__ == "__main__":
    main()
