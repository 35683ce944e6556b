"""Shortlist the spans that could answer a question, and have the local models score them."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from wordsight.cases import consult
from wordsight.errors import RowError
from wordsight.files.images import decode
from wordsight.models.loading import Models
from wordsight.models.protocols import Completer, Completion, LanguageModel, Request
from wordsight.observe.layout import text_of
from wordsight.reason.prompts import SPARE_TOKENS, flatten, vision_prompt, vision_request
from wordsight.reason.ranking import LLM, VISION
from wordsight.reason.reading.clues import Clues, caption, cut_clues, span_clues, total_clues
from wordsight.reason.reading.evidence import Reading, weighted, weights, weights_name
from wordsight.reason.reading.pointing import COLOURS, pointing_clues
from wordsight.reason.reading.questions import asks_for_all_text, content_words, thing_in
from wordsight.reason.reading.spans import LEAST_LIKENESS, Page, Span, likeness

UNANSWERABLE = "unanswerable"
SHORTLIST = 7
_GUESSES = 3
_COLOUR_SIDE = 512
_MOST_DOUBT = 6.0
_CONTEXT_TOKENS = {"number": 260, "text": 260, "date": 100}  # a page has few dates
_LEAST_LOGPROB = -14.0
_LEAST_SEEN = 0.001  # below this, the vision model says nothing of a span: it could not see it


def shortlist(reading: Reading, models: Models, taught: Mapping[str, float]) -> None:
    """Where an answer is printed in several places, the likeliest place stands for it."""
    item, page = reading.case.item, reading.page
    spans = page.spans(reading.kind, reading.order)
    by = weights()[weights_name(reading.kind, ())]

    def promise(pair: tuple[Span, Clues]) -> float:
        lesson = weighted(wording(pair[0], page), taught) if taught else 0
        return weighted(pair[1], by) + lesson

    found = zip(spans, span_clues(spans, page, item, reading.kind, models.embedder), strict=True)
    for span, clues in sorted(found, key=promise, reverse=True):
        reading.spans.setdefault(span.value, span)
        reading.clues.setdefault(span.value, clues)
    reading.shortlist = list(reading.spans)[:SHORTLIST]
    if reading.kind == "text" and spans and not page.is_sparse:  # a name may go on in the next line
        best = reading.spans[reading.shortlist[0]].pieces[0]
        longer = [
            a for a, span in reading.spans.items() if best in span.pieces and len(span.pieces) == 2
        ]
        reading.shortlist += [a for a in longer[:2] if a not in reading.shortlist]
    if reading.kind == "number":
        for answer, clues in total_clues(page, item.question).items():
            reading.clues[answer] |= clues
    reading.case.roles.update(["embedder"] if spans else [])


def wording(span: Span, page: Page) -> Clues:
    """Clues that have no weight until examples give them one."""
    label = caption(span, page)
    return {
        f"caption is {label}": 1,
        f"shape is {re.sub(r'[a-z]+', 'a', re.sub('[0-9]+', '0', span.printed.casefold()))}": 1,
        **{f"caption has {word}": 0.5 for word in label.split()},
        **{f"span has {word}": 0.5 for word in re.findall(r"[^\W\d]+", span.printed.casefold())},
    }


def add(reading: Reading, span: Span | None, models: Models) -> bool:
    """Whether the span is new to the shortlist."""
    if not span or span.value in reading.shortlist:
        return False
    if span.value not in reading.spans:
        reading.spans[span.value] = span
        (clues,) = span_clues(
            [span], reading.page, reading.case.item, reading.kind, models.embedder
        )
        reading.clues[span.value] = clues | {"fragment": not reading.page.is_sparse}
    reading.shortlist.append(span.value)
    return True


def ask_models(readings: Sequence[Reading], models: Models) -> None:
    """Each scores the shortlist, and may point out a span that is not on it."""
    readings = [each for each in readings if each.spans]
    sights = {}
    if seen := [each for each in readings if VISION in each.scorers and not each.is_too_fine]:
        sights = _ask(models.vision, {each: _vision_request(each) for each in seen})
    for reading, sight in sights.items():
        for guess in sight.replies:
            add(reading, reading.meant_by(guess.text), models)
    if waiting := [each for each in readings if LLM in each.scorers and not each.case.error]:
        asked = {each: _llm_request(each, models.llm) for each in waiting}
        for reading, completion in _ask(models.llm, asked).items():
            _note_llm(reading, asked[reading], completion, models)
    for reading, sight in sights.items():
        _note_sight(reading, sight)
    _check_premises([each for each in sights if not each.case.error], models)
    for reading in readings:
        _note_pointing(reading)


def _check_premises(readings: Sequence[Reading], models: Models) -> None:
    """A logo in a street is no answer to a question about a form. A page needs no such check."""
    asked = {}
    for reading in readings:
        if reading.page.is_sparse and (thing := thing_in(reading.case.item.question)):
            prompt = f"Is there a {flatten(thing)} in this image? Answer yes or no."
            asked[reading] = vision_request(reading.case, prompt, options=("Yes", "No"))
    for reading, reply in _ask(models.vision, asked).items() if asked else ():
        yes, no = reply.scores
        reading.doubt = min(max(no - yes, 0), _MOST_DOUBT)


def _note_pointing(reading: Reading) -> None:
    case, longest = reading.case, max(map(len, reading.shortlist))
    question, images = case.item.question, {}
    if content_words(question) & COLOURS and not case.error:
        with suppress(RowError):  # the file went after it was read
            images = {n: decode(each.source, _COLOUR_SIDE) for n, each in case.pictures.items()}
    for answer in reading.shortlist:
        clues = pointing_clues(reading.spans[answer], reading.page, question, images)
        clues["all_text"] = asks_for_all_text(question) * len(answer) / longest
        if reading.kind == "text" and not reading.page.is_sparse:
            clues |= cut_clues(reading.spans[answer], reading.page)
        reading.clues[answer] |= clues


def _ask(model: Completer, asked: Mapping[Reading, Request]) -> dict[Reading, Completion]:
    done = {case: reply for case, _, reply in consult(model, [(r.case, asked[r]) for r in asked])}
    return {reading: done[reading.case] for reading in asked if reading.case in done}


def _options(reading: Reading) -> tuple[str, ...]:
    return tuple(_quiet(reading.spans[answer].printed) for answer in reading.shortlist)


def _vision_request(reading: Reading) -> Request:
    """Its scores for the lines of a long page take long, and say nothing."""
    options = () if reading.page.is_long else _options(reading)
    return vision_request(reading.case, vision_prompt(reading.case), _GUESSES, options)


def _note_sight(reading: Reading, sight: Completion) -> None:
    """A guess supports the spans that it is like. It is never an answer itself."""
    scored = dict(zip(reading.shortlist, sight.scores, strict=False))
    support = dict.fromkeys(reading.shortlist, 0.0)
    reading.sureness = max((math.exp(guess.logprob or 0) for guess in sight.replies), default=0)
    for guess in sight.replies:
        if reading.kind == "text":
            fit, answer = max((likeness(answer, guess.text), answer) for answer in support)
            support[answer] += (fit > LEAST_LIKENESS) * fit**4 * math.exp(guess.logprob or 0)
        elif span := reading.meant_by(guess.text):
            support[span.value] += math.exp(guess.logprob or 0)
    for answer, chance in support.items():
        logprob = scored.get(answer, math.log(chance) if chance else _LEAST_LOGPROB)
        reading.clues[answer][f"{VISION}_score"] = max(logprob, _LEAST_LOGPROB) if scored else 0
        reading.clues[answer][VISION] = math.log1p(chance / _LEAST_SEEN)


def _llm_request(reading: Reading, llm: LanguageModel) -> Request:
    question = flatten(reading.case.item.question)
    # As Flan was taught SQuAD 2.0 (Wei et al., 2022).
    task = f'Answer this question, if possible (if impossible, reply "{UNANSWERABLE}"): {question}'
    room = min(_CONTEXT_TOKENS[reading.kind], llm.prompt_limit - llm.count_tokens(task) - 8)
    prompt = f"{' ; '.join(map(_quiet, excerpt(reading, llm, room)))}\n\n{task}"
    request = Request(prompt, int(reading.kind == "text"), (*_options(reading), UNANSWERABLE))
    return replace(request, spare_tokens=SPARE_TOKENS)


def _note_llm(reading: Reading, request: Request, completion: Completion, models: Models) -> None:
    scores = _whole_replies(dict(zip(request.options, completion.scores, strict=True)))
    logprobs = {a: scores[o] for a, o in zip(reading.shortlist, request.options, strict=False)}
    written = set()
    for reply in completion.replies:
        if span := reading.meant_by(reply.text):
            add(reading, span, models)
            logprobs.setdefault(span.value, reply.logprob or 0.0)
            written.add(span.value)
    name = f"{LLM}_sparse" if reading.page.is_sparse and reading.kind == "text" else LLM
    for answer in logprobs:
        # The LLM never reads on past the end of a line, so two lines are as likely as either.
        pieces = set(reading.spans[answer].pieces)
        within = [a for a in logprobs if pieces.issuperset(reading.spans[a].pieces)]
        within = within if len(pieces) == 2 else [answer]
        reading.clues[answer][name] = max(_LEAST_LOGPROB, *(logprobs[a] for a in within))
        reading.clues[answer][f"{LLM}_wrote"] = answer in written
    refusal = max(scores[UNANSWERABLE], _LEAST_LOGPROB)
    reading.unanswerable = refusal - math.log(max(1 - math.exp(refusal), 0.01))


def _whole_replies(scores: dict[str, float]) -> dict[str, float]:
    """A reply may end at any stop or comma, so `33` comes with the probability of `33.60`."""
    whole = {}
    for option, logprob in scores.items():
        starts = f"{option}.", f"{option},"
        longer = [score for other, score in scores.items() if other.startswith(starts)]
        own = 1 - sum(math.exp(min(score - logprob, 0)) for score in longer)
        whole[option] = logprob + math.log(max(own, 0.01))
    return whole


def excerpt(reading: Reading, llm: LanguageModel, tokens: int) -> list[str]:
    """Of a long page, the rows nearest to the likeliest spans."""
    page = reading.page
    places = [page.row_of[reading.spans[answer].cell] for answer in reading.shortlist] or [0]

    def distance(row: int) -> float:
        return min(abs(row - place) + rank / 4 for rank, place in enumerate(places))

    kept: dict[int, str] = {}
    for n in sorted(range(len(page.rows)), key=distance):
        text = flatten(text_of([page.rows[n]], ""))[: 3 * max(tokens, 0)]
        tokens -= llm.count_tokens(_quiet(text)) + 1
        if tokens < 0 and kept:
            reading.case.cuts.append(f"the LLM read {len(kept)} of the {len(page.rows)} lines")
            break
        kept[n] = text
    return [kept[n] for n in sorted(kept)]


def _quiet(text: str) -> str:
    """Words in capitals take several times the tokens, and are understood worse."""
    return re.sub(r"[^\W\d_]{2,}", lambda w: w[0].capitalize() if w[0].isupper() else w[0], text)
