"""The `wordsight` command with an LLM that answers at once, for timing everything else."""

import functools
import zlib

from wordsight import api
from wordsight.cli.main import main
from wordsight.models.protocols import Completion
from wordsight.records import Reply


class InstantModel:
    name = identity = "instant"
    hosted = False
    prompt_limit = 512

    def count_tokens(self, text):
        return len(text.split())

    def readable(self, text):
        return text

    def complete(self, requests):
        replies = (Reply("a dog", -0.5),)
        return [Completion(replies[: each.replies], _scores(each)) for each in requests]


def _scores(request):
    hashes = (zlib.crc32(f"{request.prompt}{option}".encode()) for option in request.options)
    return tuple(-each / 2**30 for each in hashes)


if __name__ == "__main__":
    api.Wordsight = functools.partial(api.Wordsight, llm=InstantModel())
    main()
