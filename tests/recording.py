"""What each method asks and answers, with models whose replies depend on every character asked.

After a deliberate change to a method, run this file to record it again, and read the diff.
"""

import json
import os
import tempfile
import zlib
from pathlib import Path

from bag_of_words import BagOfWords
from scripted import ColourMatcher, ScriptedModel

from wordsight import Example, Item, Wordsight

RECORDED = Path(__file__).with_name("reason") / "recorded.json"
PHOTOS = Path(__file__).parents[1] / "examples"
METHODS = ["auto", "caption", "rq", "rq-paper", "pica", "img2prompt", "prophet", "direct", "blind"]
SETUPS = {method: {"method": method} for method in METHODS} | {
    "auto with rewrites": {"rewrites": 2},
    "auto at high effort": {"effort": "high"},
    "caption in the paper's words": {"method": "caption", "template": "{image}. {question}"},
    "caption, generated": {"method": "caption", "decode": "generate"},
}
ROWS = {
    "open": Item("open", PHOTOS / "cat.jpg", question="What does this animal eat?"),
    "open, from words": Item("words", question="What is this for?", description="a red cup"),
    "closed": Item("closed", PHOTOS / "coffee.jpg", question="What is it?", choices=("tea", "hay")),
    "post": Item("post", PHOTOS / "rocket.jpg", text="so good", choices=("tea", "hay", "fish")),
    "claim": Item("claim", text="Two cups.", description="a cup", choices=("true", "false")),
}
EXAMPLES = [
    Example(Item(f"e{n}", question=f"What is in {thing}?", description=thing), answer)
    for n, (thing, answer) in enumerate(
        [("a red pot", "tea"), ("a barn", "hay"), ("a net", "fish")]
    )
]


def script(name):
    def odds(request):
        if request.reply_start == "A photo of":
            return {"a striped cat on a sofa.": 0.5}
        texts = dict.fromkeys(["tea", "hay", "fish", *map(str.lower, request.options)])
        is_blank = any(not isinstance(each.source, Path) for each in request.pictures)
        asked = f"{name}{'blank' * is_blank}{request.prompt}"
        lots = {text: zlib.crc32(f"{asked}{text}".encode()) for text in texts}
        return {text: (lot % 97 + 3) / 100 / len(texts) for text, lot in lots.items()}

    return odds


def record(setup, hosted):
    models = {role: ScriptedModel(script(role), role) for role in ("llm", "second_llm", "vision")}
    models["llm"].hosted = hosted
    matcher = ColourMatcher({"tea": "saddlebrown", "hay": "yellow"})
    observers = "caption,guided" if setup == "img2prompt" else "caption"
    options = {"observe": observers, "rq_alpha": 0, "rq_rho": 1.8, **SETUPS[setup]}
    sight = Wordsight(**models, embedder=BagOfWords(), matcher=matcher, **options).use_examples(
        EXAMPLES
    )
    return {
        name: {
            "prompts": [f"{call.model}: {call.prompt}" for call in result.trace.calls],
            "outcome": result.error
            or ", ".join(f"{each.text} {each.confidence:.4f}" for each in result.candidates),
        }
        for name, result in zip(ROWS, sight.run(iter(ROWS.values())), strict=True)
    }


def key(setup, hosted):
    return f"{setup}, {'a server' if hosted else 'local'}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["WORDSIGHT_CACHE"]:
        records = {key(s, hosted): record(s, hosted) for s in SETUPS for hosted in (False, True)}
    RECORDED.write_text(json.dumps(records, indent=1) + "\n")
