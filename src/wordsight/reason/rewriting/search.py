"""Put phrases of the description into the question (Lan et al., 2023, Algorithm 1).

The paper goes through the description's phrases one by one. Going by the number of edits
reaches the same rewrites, and lets each round be scored as one batch for all questions.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np

from wordsight.cases import Case, consult, live
from wordsight.models.cached import embed_cached
from wordsight.models.loading import Models
from wordsight.models.local.decoding import Floats
from wordsight.models.protocols import Embedder, Request
from wordsight.models.text.frequencies import rarity, words_of
from wordsight.reason.prompts import flatten
from wordsight.reason.rewriting.edits import Edit, edited, possible_edits
from wordsight.reason.steps import Context
from wordsight.records import Rewrite
from wordsight.settings import Settings

# What the authors' original questions score. Anchoring there keeps the meaning of their rho.
ORIGINAL_SCORE = 1.9
GATE = 0.8  # the cosine that the authors' code demands
SHORTLIST = 8  # at least this many rewrites of a round have their fluency scored
FRONTIER = 10
RESOLVING_BONUS = 0.2  # "this" is like no phrase, and gains most from one
MAX_QUESTION_CHARACTERS = 600
MAX_DESCRIPTION_CHARACTERS = 2000
FLUENCY_PROMPT = "Ask a short question about a photo.\nQuestion:"

_PHOTO_OF = re.compile(r"\b(?:this is )?(?:an?|the) (?:photo|picture|image) (?:of|with) ", re.I)
_OPENING_CAPITAL = re.compile(r"(?:^|(?<=[.!?] ))[A-Z](?![A-Z])")


@dataclass
class _Draft:
    edits: tuple[Edit, ...]
    rewrite: Rewrite
    vector: Floats
    integrity: float = 1.0
    fluency: float = 0.0  # SLOR, less the original's
    score: float = ORIGINAL_SCORE


class _Search:
    def __init__(
        self, case: Case, question: str, edits: list[Edit], vector: Callable[[str], Floats]
    ) -> None:
        self.case = case
        self.original = _Draft((), Rewrite(question), vector(question))
        self.kept: list[_Draft] = []
        self._frontier = [self.original]
        self._edits = edits
        old = np.stack([vector(edit.old.text) for edit in edits])
        new = np.stack([vector(edit.new.text) for edit in edits])
        self._changes = new - old
        bonus = RESOLVING_BONUS * np.array([edit.resolves for edit in edits])
        self._matches = np.clip(_cosines(old, new) + bonus, 0, 1)
        self._tried = {question.casefold()}

    def extensions(self, settings: Settings) -> Iterator[_Draft]:
        """New rewrites with one more edit, those that keep the meaning best first."""
        cosines = np.array([self._integrity(parent, settings) for parent in self._frontier]).ravel()
        order = np.argsort(-cosines * bool(settings.integrity_weight), kind="stable")
        for position in order.tolist():
            row, column = divmod(position, len(self._edits))
            parent, edit = self._frontier[row], self._edits[column]
            if not edit.may_follow(parent.edits):
                continue
            edits = (*parent.edits, edit)
            rewrite = edited(self.original.rewrite.text, edits)
            if rewrite.text.casefold() not in self._tried:
                self._tried.add(rewrite.text.casefold())
                vector = parent.vector + self._changes[column]
                yield _Draft(edits, rewrite, vector, float(cosines[position]))

    def _integrity(self, parent: _Draft, settings: Settings) -> Floats:
        """Of each edit. The paper's favours those that add least, so ours compares the phrases."""
        if settings.rq_phrases == "pointing":
            return np.asarray(parent.integrity * self._matches)
        return _cosines(parent.vector + self._changes, self.original.vector)

    def keep(self, drafts: list[_Draft], settings: Settings) -> None:
        for draft in drafts:
            draft.score = score(draft.fluency, draft.integrity, settings)
        least = max(ORIGINAL_SCORE - settings.rq_rho, 0)
        survivors = _best_first([draft for draft in drafts if draft.score > least])
        self.kept += survivors
        self._frontier = survivors[:FRONTIER]


def rewrite(cases: Sequence[Case], context: Context) -> None:
    """Sets each case's `rewrites`: the question itself, then the best that were found."""
    settings, models = context.settings, context.models
    if not settings.rewrites:
        return
    searches = _searches(cases, settings, models)
    size = max(SHORTLIST, settings.rewrites)
    for _ in range(settings.rq_depth):
        drafts = {search: list(islice(search.extensions(settings), size)) for search in searches}
        if settings.fluency_weight:
            _judge_fluency(drafts, models)
        for search in searches:
            search.keep(drafts[search], settings)
    for search in searches:
        best = _best_first(search.kept)[: settings.rewrites]
        search.case.rewrites = _weighted([search.original, *best], settings)


def score(fluency: float, integrity: float, settings: Settings) -> float:
    """Equation 1, for an edit that passes syntactic invariance."""
    beta = settings.integrity_weight
    if "gate" in settings.rq_filters and "integrity" not in settings.rq_without:
        integrity, beta = float(integrity > GATE), 1
    fluent = math.exp(settings.fluency_weight * fluency)
    return ORIGINAL_SCORE * fluent * math.pow(max(integrity, 0), beta)


def slor(text: str, logprob: float) -> float:
    """How much likelier than its words alone a sentence is, per word."""
    words = words_of(text)
    return (logprob + sum(map(rarity, words))) / max(len(words), 1)


def _searches(cases: Sequence[Case], settings: Settings, models: Models) -> list[_Search]:
    found = []
    for case in cases:
        question = " ".join(case.item.question.split())
        case.rewrites = [Rewrite(question, scores={"weight": 1.0})]
        if len(question) > MAX_QUESTION_CHARACTERS:
            case.cuts.append(
                f"a question over {MAX_QUESTION_CHARACTERS} characters is not rewritten"
            )
            continue
        case.roles.add("embedder")
        asked, seen = models.aids.parser.parse([question, _description(case)])
        if edits := possible_edits(question, asked.phrases, seen.phrases, settings):
            found.append((case, question, edits))
    if not found:
        return []
    texts = {p.text for *_, edits in found for edit in edits for p in (edit.old, edit.new)}
    vector = _text_vectors(texts | {question for _, question, _ in found}, models.embedder)
    return [_Search(*each, vector) for each in found]


def _description(case: Case) -> str:
    """The words to draw on, as they would be written in the middle of a sentence."""
    text = _PHOTO_OF.sub("", flatten(". ".join(case.summaries())))
    if len(text) > MAX_DESCRIPTION_CHARACTERS:
        case.cuts.append(f"rewrites drew on the first {MAX_DESCRIPTION_CHARACTERS:,} characters")
        text = text[:MAX_DESCRIPTION_CHARACTERS].rpartition(" ")[0]
    return _OPENING_CAPITAL.sub(lambda match: match[0].lower(), text)


def _text_vectors(texts: set[str], embedder: Embedder) -> Callable[[str], Floats]:
    """A text is the sum of its words' vectors, weighted by rarity, so an edit is a difference."""
    words = sorted({word for text in texts for word in words_of(text)})
    vectors = embed_cached(embedder, words or [""])
    rows = dict(zip(words, vectors, strict=False))

    @cache
    def vector(text: str) -> Floats:
        weighted = (rows[word] * rarity(word) for word in words_of(text))
        return np.asarray(sum(weighted, np.zeros(vectors.shape[1], np.float32)))

    return vector


def _cosines(vectors: Floats, other: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(other, axis=-1)
    return np.asarray((vectors * other).sum(axis=1) / np.maximum(lengths, 1e-9))


def _judge_fluency(drafts: dict[_Search, list[_Draft]], models: Models) -> None:
    waiting = {id(search.case): [search.original, *new] for search, new in drafts.items() if new}
    asked = [
        (case, Request(FLUENCY_PROMPT, options=tuple(d.rewrite.text for d in waiting[id(case)])))
        for case in live(search.case for search in drafts)
        if id(case) in waiting
    ]
    for case, request, completion in consult(models.aids.fluency, asked) if asked else []:
        values = list(map(slor, request.options, completion.scores))
        for draft, value in zip(waiting[id(case)], values, strict=True):
            draft.fluency = value - values[0]


def _best_first(drafts: list[_Draft]) -> list[_Draft]:
    return sorted(drafts, key=lambda draft: (-draft.score, draft.rewrite.text))


def _weighted(drafts: list[_Draft], settings: Settings) -> list[Rewrite]:
    """With P(E), a rewrite's share of the scores, as `weight`."""
    total = sum(draft.score for draft in drafts)
    rewrites = []
    for draft in drafts:
        weight = 1 / len(drafts) if "weights" in settings.rq_without else draft.score / total
        scores = {"weight": weight, "score": draft.score, "integrity": draft.integrity}
        scores |= {"fluency": draft.fluency} if settings.fluency_weight else {}
        scores["syntax"] = float(all(edit.old.kind == edit.new.kind for edit in draft.edits))
        rewrites.append(replace(draft.rewrite, scores=scores))
    return rewrites
