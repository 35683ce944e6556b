"""`python -m wordsight` is the `wordsight` command."""

from wordsight.cli.main import main

if __name__ == "__main__":
    main()
