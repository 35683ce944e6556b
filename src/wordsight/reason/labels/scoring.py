"""The scorers of a closed question: each gives every allowed answer a log-probability."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from string import ascii_uppercase

from wordsight.cases import Case, Proposal, consult, consult_each, unsettled
from wordsight.models.protocols import Completion, LanguageModel, Request
from wordsight.reason.answers import capitalised, matching_choice
from wordsight.reason.labels.entailment import VERDICTS, claim_prompt, corrected, is_claim
from wordsight.reason.labels.weights import LETTERS, SERVER, default_weights
from wordsight.reason.probabilities import log_sum, probability
from wordsight.reason.prompts import (
    ANSWER_TOKENS,
    lettered_prompt,
    listed_options,
    llm_prompt,
    offered,
    vision_prompt,
    vision_request,
)
from wordsight.reason.ranking import LLM, VISION, rank
from wordsight.reason.spelling import check_choices, is_verdict, other_spellings, plain_label
from wordsight.reason.steps import Context
from wordsight.records import Candidate


def list_labels(cases: Sequence[Case], context: Context) -> None:
    for case in cases:
        case.proposals = [Proposal(choice) for choice in dict.fromkeys(case.item.choices)]
        if set(case.item.choices) <= set(case.item.struck):
            case.error = "every allowed answer is struck out"


def vision_scores(cases: Sequence[Case], context: Context) -> None:
    """Asked in two ways, the model errs in different places, and the image is read only once."""
    if context.settings.decode == "score":
        _ask_vision(cases, context, lambda case: [_by_name(case), *_by_letter(case)])


def vision_scores_by_name(cases: Sequence[Case], context: Context) -> None:
    if context.settings.decode == "score":
        _ask_vision(cases, context, lambda case: [_by_name(case)])
    else:
        _ask_vision(cases, context, lambda case: [vision_request(case, vision_prompt(case), 1)])


def server_sight(cases: Sequence[Case], context: Context) -> None:
    """A large vision model is asked once, and told the labels of the nearest examples."""

    def requests(case: Case) -> list[Request]:
        request, answers = _by_name(case), {each.id: each.answer for each in case.neighbours}
        lead = f"The most similar labelled images: {listed_options(answers)}.\n" * bool(answers)
        return [replace(request, prompt=lead + request.prompt)]

    _ask_vision(cases, context, requests, SERVER)


def llm_scores(cases: Sequence[Case], context: Context) -> None:
    """With rewrites, a probability is the mean over the questions (Lan et al., 2023, Eq. 2)."""
    llm, scoring = context.models.llm, context.settings.decode == "score"

    def is_entailment(case: Case) -> bool:
        return scoring and not case.template and is_claim(case)

    def requests(case: Case) -> list[Request]:
        words = offered_to(llm, case)
        if is_entailment(case):
            verdicts = tuple(VERDICTS[plain_label(label)] for label in words)
            return [Request(claim_prompt(case, llm), 0, verdicts, ANSWER_TOKENS)]
        questions = [each.text for each in case.rewrites if scoring] or [""]
        asked = [closed_request(llm_prompt(case, llm, q), words, llm, scoring) for q in questions]
        if case.template and scoring:
            more = other_spellings(asked[0].options, case.template)
            return [replace(each, options=each.options + more) for each in asked]
        return asked

    answered = defaultdict(list)
    for case, _, completion in consult_each(llm, cases, requests):
        answered[id(case)].append(completion)
    for case in unsettled(cases):
        take_scores(case, _mean(case, answered[id(case)]), LLM, offered(case, case.template))
        for proposal in case.proposals if is_entailment(case) else ():
            proposal.scores[LLM] = corrected(proposal.text, proposal.scores[LLM])


def server_scores(cases: Sequence[Case], context: Context) -> None:
    """A large model reads the other scorers' ranking, and then decides alone."""
    llm, scoring = context.models.llm, context.settings.decode == "score"

    def requests(case: Case) -> list[Request]:
        words, weights = offered_to(llm, case), default_weights(case)
        ranked = rank(case, weights) if weights else ()
        prompt = llm_prompt(case, llm, candidates=ranked, always_list=True)
        return [closed_request(prompt, words, llm, scoring)]

    for case, _, completion in consult_each(llm, cases, requests):
        take_scores(case, completion, SERVER, offered(case, case.template))


def offered_to(llm: LanguageModel, case: Case) -> dict[str, str]:
    check_choices([proposal.text for proposal in case.proposals], llm, case.template)
    return offered(case, case.template)


def closed_request(
    prompt: str, words: Mapping[str, str], llm: LanguageModel, scoring: bool
) -> Request:
    if scoring:
        return Request(prompt, 0, tuple(words.values()), ANSWER_TOKENS)
    longest = max(map(llm.count_tokens, words.values()))
    return Request(prompt, 1, (), max(ANSWER_TOKENS, longest + 1))


def take_scores(case: Case, completion: Completion, scorer: str, words: Mapping[str, str]) -> None:
    """A model that replies in words, and gives no scores, settles the case."""
    if completion.scores:
        for n, proposal in enumerate(case.proposals):
            proposal.scores[scorer] = log_sum(completion.scores[n :: len(case.proposals)])
    elif label := label_in(completion, words, case):
        case.candidates = [Candidate(label, probability(completion.replies[0]))]
    else:
        reply = completion.replies[0].text if completion.replies else ""
        case.error = f"the reply {reply!r} is none of the allowed answers"


def label_in(completion: Completion, words: Mapping[str, str], case: Case) -> str | None:
    reply = completion.replies[0].text if completion.replies else ""
    numbered = list(dict.fromkeys(case.template.words.values())) if case.template else []
    said = matching_choice(reply, [*words.values()], numbered)
    allowed = (label for label in words if label not in case.item.struck)
    return next((label for label in allowed if words[label] == said), None)


def _mean(case: Case, completions: Sequence[Completion]) -> Completion:
    if len(completions) == 1:
        return completions[0]
    shares = [math.log(max(each.scores["weight"], 1e-9)) for each in case.rewrites]
    by_option = zip(*(each.scores for each in completions), strict=True)
    return Completion(
        scores=tuple(log_sum(map(sum, zip(shares, o, strict=True))) for o in by_option)
    )


def _ask_vision(
    cases: Sequence[Case],
    context: Context,
    requests: Callable[[Case], list[Request]],
    scorer: str = VISION,
) -> None:
    seen = [case for case in cases if case.pictures]
    if seen and context.models.vision_answers:
        asked = [(case, request) for case in seen for request in requests(case)]
        for case, request, completion in consult(context.models.vision, asked):
            take_scores(case, completion, LETTERS if request.reply_start else scorer, offered(case))


def _by_name(case: Case) -> Request:
    options = tuple(map(capitalised, offered(case).values()))
    return vision_request(case, vision_prompt(case), options=options)


def _by_letter(case: Case) -> list[Request]:
    if is_verdict(case.item.choices) or not (exam := lettered_prompt(case)):
        return []
    request = vision_request(case, exam, options=tuple(ascii_uppercase[: len(case.proposals)]))
    return [replace(request, reply_start="Answer:")]
