"""How many of the question spans that the RQ authors replaced does a parser find?

python benchmarks/phrases.py published_edits.jsonl [SPACY_PIPELINE]
"""

import json
import sys
from pathlib import Path

from wordsight.models.text.parsers import TOKEN
from wordsight.models.text.parsers.loading import load_parser
from wordsight.settings.rewriting import BUILT_IN_PARSER


def shared(one, other):
    pairs = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(one), len(other)))


def replaced_spans(question, edits):
    """The release has no spans, so each is the run of words in which an edit differs."""
    old = TOKEN.findall(question.lower())
    for new in map(TOKEN.findall, edits):
        start = shared(old, new)
        end = len(old) - shared(old[start:][::-1], new[start:][::-1])
        if start < end:
            yield start, end


def main(path, name=BUILT_IN_PARSER):
    rows = [json.loads(line) for line in Path(path).read_text().splitlines()]
    parses = load_parser(name).parse([row["question"] for row in rows])
    exact = near = total = 0
    for row, parse in zip(rows, parses, strict=True):
        question = row["question"]
        found = {
            (len(TOKEN.findall(question[: p.start])), len(TOKEN.findall(question[: p.end])))
            for p in parse.phrases
            if p.kind == "NP"
        }
        for start, end in set(replaced_spans(question, row["edits"])):
            total += 1
            exact += (start, end) in found
            # "the man" to "the tall woman" differs in "man" alone.
            near += any((start - a, end + b) in found for a in (0, 1) for b in (0, 1))
    print(f"{name}: {total} spans; exactly {exact / total:.1%}; within a word {near / total:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
