"""Put an answer that was not read from the image, such as a count, in the type that was asked."""

from collections.abc import Sequence

from wordsight.cases import Case, live
from wordsight.files.tables.values import canonical, dates_in
from wordsight.reason.answers import meaning
from wordsight.records import NOT_THERE, Candidate, DateOrder


def conform(cases: Sequence[Case], order: DateOrder | None) -> None:
    """Where the best candidate has another type the answer is null: no runner-up moves up."""
    for case in live(cases):
        kind = case.item.answer_type
        best = case.candidates[0].text if case.candidates else NOT_THERE
        if not kind or kind == "text" or best == NOT_THERE or case.span:
            continue
        shares: dict[str, float | None] = {}
        for each in case.candidates:
            value = canonical(each.text, kind, order) or canonical(meaning(each.text), kind, order)
            if value or not shares:
                before = shares.get(value or NOT_THERE) or 0
                shares[value or NOT_THERE] = each.confidence and min(before + each.confidence, 1)
        case.candidates = [Candidate(text, share) for text, share in shares.items()]
        if case.candidates[0].text == NOT_THERE:
            case.warnings.append(f"The answer {best[:80]!r} is not a {kind}.")
        elif kind == "date" and not order and any(each.is_ambiguous for each in dates_in(best)):
            warn_of_order(case, best)


def warn_of_order(case: Case, printed: str) -> None:
    case.warnings.append(
        f"In {printed}, the day and the month may be the other way round: set --date-order."
    )
