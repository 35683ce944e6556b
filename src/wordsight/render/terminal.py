"""A result as lines for a terminal. Users' text passes through no markup language."""

import textwrap
from collections.abc import Iterator, Sequence

from wordsight.records import Call, Candidate, Opinion, Reply, Result, Rewrite
from wordsight.render.plain import ABSENT, one_line, printable

_BOLD, _DIM, _RED, _RESET = "\x1b[1m", "\x1b[2m", "\x1b[31m", "\x1b[0m"


def render_result(result: Result, explain: bool = False, colour: bool = False) -> str:
    def styled(text: str, style: str) -> str:
        return f"{style}{text}{_RESET}" if colour else text

    subject = one_line(f"{result.image or result.id}  {result.question}").rstrip()
    lines = [styled(subject, _DIM)]
    for name, part in (result.trace.variables or {"": result}).items():
        if part.status == "error":
            outcome = styled(f"error: {one_line(part.error or '')}", _RED)
        elif part.task == "describe":
            outcome = one_line(part.description or "")
        else:
            outcome = styled(one_line(_shown(part)), _BOLD) + _percent(part.confidence)
        if part.status == "ok" and part.needs_review:
            outcome += "  needs review"
        lines.append(f"  {one_line(name)}: {outcome}" if name else f"  {outcome}")
        if explain:
            lines += [textwrap.indent(line, "    ") for line in _explanation(part)] + [""]
    lines += [f"  warning: {one_line(warning)}" for warning in result.warnings]
    return "\n".join(lines)


def _explanation(result: Result) -> Iterator[str]:
    trace = result.trace
    models = ", ".join(f"{role} {name}" for role, name in trace.models.items())
    yield one_line(f"Method: {trace.method} ({models})")
    if trace.text:
        yield one_line(f"Text: {trace.text}")
    if matches := [each for each in trace.observations if each.kind == "match"]:
        fitting = ", ".join(f'"{each.text}"{_percent(each.score)}' for each in matches)
        yield one_line(f"Best-fitting phrases ({matches[0].model}): {fitting}")
    for seen in (each for each in trace.observations if each.kind != "match"):
        side = ", right image" if seen.image else ""
        # A whole sentence is always unlikely, which would read as doubt.
        score = "" if seen.score is None or seen.kind == "caption" else f" [{seen.score:.2f}]"
        yield one_line(f"Saw ({seen.kind}, {seen.model or 'given'}{side}): {seen.text}{score}")
    for example in trace.examples:
        alike = "" if example.similarity is None else f" [similarity {example.similarity:.2f}]"
        kind = "Example" if example.shown else "Nearest example"
        solved = " -> ".join(filter(None, (example.question, example.answer)))
        yield one_line(f"{kind} {example.id}: {solved}{alike}")
    if span := trace.span:
        place = " at " + ", ".join(f"{edge:.2f}" for edge in span.box) if span.box else ""
        yield one_line(f'Read: "{span.text}"{place}')
    yield from map(_rewrite, trace.rewrites)
    for call in trace.calls:
        yield from _call(call)
    yield from map(_opinion, trace.opinions)
    if fit := trace.calibration:
        expected = fit.expected_accuracy
        outlook = "" if expected is None else f", expecting {expected:.0%} right"
        yield f"Calibrated on {fit.examples:,} examples{outlook}:"
        for name, values in ("weights", fit.weights), ("biases", fit.biases), ("votes", fit.votes):
            listed = ", ".join(f"{key} {value:+.2f}" for key, value in values.items())
            yield one_line(f"  {name}: {listed or 'none'}")
    if result.candidates:
        yield one_line(f"Candidates: {_ranked(result.candidates)}")
    for cut in trace.cuts:
        yield one_line(f"Cut: {cut}")


def _shown(result: Result) -> str:
    return result.answer or (ABSENT if result.trace.answer_type else "")


def _opinion(opinion: Opinion) -> str:
    if opinion.skipped:
        return f"Not asked: {opinion.scorer}, as {opinion.skipped}"
    said = _ranked(opinion.said)
    return one_line(f"Scorer {opinion.scorer} (weight {opinion.weight:.2f}): {said}")


def _ranked(candidates: Sequence[Candidate]) -> str:
    return ", ".join((each.text or ABSENT) + _percent(each.confidence) for each in candidates)


def _rewrite(rewrite: Rewrite) -> str:
    text = rewrite.text
    for start, end in sorted(rewrite.spans, reverse=True):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    scores = ", ".join(f"{name} {score:.2f}" for name, score in rewrite.scores.items())
    return one_line(f"{'Rewrite' if rewrite.spans else 'Question'}: {text} ({scores})")


def _call(call: Call) -> Iterator[str]:
    yield one_line(f"Asked {call.model}:")
    yield textwrap.indent(printable(call.prompt), "  | ", lambda line: True)
    for verb, replies in (("wrote", call.replies), ("scored", call.scored)):
        if replies:
            yield one_line(f"  It {verb}: {', '.join(map(_reply, replies))}")


def _reply(reply: Reply) -> str:
    return repr(reply.text) + ("" if reply.logprob is None else f" [log p {reply.logprob:.2f}]")


def _percent(confidence: float | None) -> str:
    return "" if confidence is None else f" ({confidence:.0%})"
