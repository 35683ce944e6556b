"""Have a server's model answer from the text that was read. It gets one request."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from wordsight.cases import consult
from wordsight.files.tables.values import canonical
from wordsight.models.loading import Models
from wordsight.models.protocols import Request
from wordsight.observe.layout import text_of
from wordsight.reason.answers import clean, is_struck
from wordsight.reason.calibration.lesson import Shown
from wordsight.reason.probabilities import probability
from wordsight.reason.prompts import flatten
from wordsight.reason.ranking import VISION
from wordsight.reason.reading.evidence import Reading
from wordsight.reason.reading.questions import must_be_printed
from wordsight.reason.reading.scoring import UNANSWERABLE, excerpt
from wordsight.reason.reading.spans import bare
from wordsight.records import NOT_THERE, Candidate, Reply

_CONTEXT_TOKENS = 4000
_REPLY_TOKENS = 60
_WANTED = {"number": "one number", "date": "one date", "text": "a few words"}


def ask_server(role: str, readings: Mapping[Reading, Sequence[Shown]], models: Models) -> None:
    """Each reading comes with the examples to show. The reply becomes its case's candidate."""
    asked = []
    for reading, shown in readings.items():
        pictures = tuple(reading.case.pictures.values()) if role == VISION else ()
        reading.case.neighbours = [replace(each.record, shown=True) for each in shown]
        if pictures:
            lines = [flatten(text_of([row], "")) for row in reading.page.rows]
        else:
            room = min(_CONTEXT_TOKENS, models.llm.prompt_limit // 2)
            lines = excerpt(reading, models.llm, room)
        prompt = _prompt(reading, "\n".join(lines)[: 3 * _CONTEXT_TOKENS], shown)
        asked.append((reading.case, Request(prompt, 1, (), _REPLY_TOKENS, pictures=pictures)))
    by_case = {reading.case: reading for reading in readings}
    for case, _, completion in consult(getattr(models, role), asked) if asked else ():
        _decide(by_case[case], completion.replies[0], could_see=role == VISION)


def _prompt(reading: Reading, text: str, shown: Sequence[Shown]) -> str:
    item = reading.case.item
    parts = [f"This text was read from an image.\n\n{text}\n"]
    parts += [f"Context: {flatten(o.text)}" for o in reading.case.observations if o.kind != "ocr"]
    parts += [f"Text: {flatten(item.text)}"] if item.text and not must_be_printed(item) else []
    for each in shown:
        where = f', from the line "{flatten(each.line)}"' if each.line else ""
        answer = flatten(each.record.answer) or UNANSWERABLE
        parts.append(f'For another image the answer was "{answer}"{where}.')
    how = f"Reply with only {_WANTED[reading.kind]}, copied as printed"
    if must_be_printed(item):
        how += f'. If the image does not hold the answer, reply "{UNANSWERABLE}".'
    else:
        how = "Reply with only a few words, copied as printed if the text holds them."
    return "\n".join([*parts, how, f"Question: {flatten(item.question)} Short answer:"])


def _decide(reading: Reading, reply: Reply, could_see: bool) -> None:
    case, text = reading.case, reply.text.strip().partition("\n")[0]
    is_refusal = UNANSWERABLE in bare(text)
    answer = NOT_THERE
    if span := None if is_refusal else reading.meant_by(text):
        answer = span.value
        reading.spans.setdefault(answer, span)
    elif not must_be_printed(case.item):
        answer = clean(text)
    elif not is_refusal:
        case.warnings.append(
            f"The model's answer, {text[:80]!r}, is not in the text that was read."
        )
        answer = (could_see and canonical(text, reading.kind, reading.order)) or NOT_THERE
    if answer and is_struck(case, answer):
        case.error = "every candidate was struck"
    elif answer or case.item.answer_type:
        case.candidates = [Candidate(answer, probability(reply))]
    else:
        case.error = f"the reply {text!r} holds no answer"
