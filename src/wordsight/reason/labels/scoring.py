"""Have each model score the allowed answers to a closed question."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import ascii_uppercase

from wordsight.cases import Case, Proposal, consult, consult_each, live
from wordsight.models.loading import Models
from wordsight.models.protocols import Completion, LanguageModel, Request
from wordsight.reason.answers import capitalised, matching_choice
from wordsight.reason.labels.entailment import VERDICTS, claim_prompt, corrected, is_claim
from wordsight.reason.labels.shortlist import shortlist
from wordsight.reason.labels.spelling import check_choices, other_spellings, plain_label
from wordsight.reason.probabilities import best_first, log_sum, probability, softmax
from wordsight.reason.prompts import (
    ANSWER_TOKENS,
    lettered_prompt,
    llm_prompt,
    offered,
    vision_prompt,
    vision_request,
)
from wordsight.records import Candidate
from wordsight.settings import Settings

VISION, LETTERS, LLM, SERVER, VOTES = "vision", "vision letters", "llm", "server", "votes"
# They add up to about a half, because these small models are twice as sure as they should be.
PHOTO_WEIGHTS = {VISION: 0.25, LETTERS: 0.15, LLM: 0.15}
POST_WEIGHTS = {VISION: 0.1, LETTERS: 0.05, LLM: 0.5}
_VERDICT_SETS = ({"yes", "no"}, {"true", "false"})


def hear_witnesses(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    """Fills in the proposals' scores. A model that replies in words sets `candidates` instead."""
    parts, scoring = settings.parts, settings.decode == "score"
    for case in cases:
        choices = dict.fromkeys(case.item.choices)
        case.proposals = [Proposal(choice) for choice in choices if choice not in case.item.struck]
        if not case.proposals:
            case.error = "every allowed answer is struck out"
    unlisted = [case for case in live(cases) if not (case.template and case.template.words)]
    shortlist(unlisted, settings.shortlist, models, parts.vision_answers)
    seen = [case for case in live(cases) if case.pictures]
    is_wanted = parts.vision_answers and (scoring or not parts.llm_answers)
    if seen and is_wanted and models.vision_answers:
        _ask_vision(seen, models, scoring, twice=parts.llm_answers)
    if live(cases) and parts.llm_answers:
        llm = models.llm
        for case, _, done in consult_each(llm, cases, lambda c: [_llm_request(c, llm, scoring)]):
            _take(case, done, SERVER if llm.hosted else LLM, offered(case, case.template))
            for proposal in case.proposals if _is_entailment(case, llm, scoring) else ():
                proposal.scores[LLM] = corrected(proposal.text, proposal.scores[LLM])


def default_weights(case: Case) -> dict[str, float]:
    """A witness that was not heard leaves its share to the others."""
    heard = case.proposals[0].scores
    usual = POST_WEIGHTS if case.item.text else PHOTO_WEIGHTS
    if LETTERS not in heard:
        usual = usual | {VISION: usual[VISION] + usual[LETTERS]}
    weights = {witness: weight for witness, weight in usual.items() if witness in heard}
    if SERVER in heard:  # a large model, which has read the vision model's opinion
        return dict.fromkeys(weights, 0.0) | {SERVER: 1.0}
    return dict.fromkeys(weights, 0.5) if LLM not in heard or len(weights) == 1 else weights


def ranked(case: Case) -> list[Candidate]:
    fit = case.calibration
    weights = default_weights(case) | dict(fit.weights if fit else {})
    scores = [
        sum(weights[witness] * score for witness, score in p.scores.items())
        + (fit.biases[p.text] if fit else 0.0)
        for p in case.proposals
    ]
    candidates = []
    for each in best_first(case.proposals, softmax(scores)):
        copies = case.item.choices.count(each.text)  # identical options are all kept
        candidates += [Candidate(each.text, (each.confidence or 0) / copies)] * copies
    return candidates


def _ask_vision(cases: Sequence[Case], models: Models, scoring: bool, twice: bool) -> None:
    """Asked in two ways, the model errs in different places, and the image is read only once."""
    asked = []
    for case in cases:
        words = offered(case)
        options = tuple(map(capitalised, words.values())) if scoring else ()
        asked.append((case, vision_request(case, vision_prompt(case), int(not scoring), options)))
        is_verdict = set(map(plain_label, case.item.choices)) in _VERDICT_SETS
        if twice and not is_verdict and (exam := lettered_prompt(case)):
            request = vision_request(case, exam, options=tuple(ascii_uppercase[: len(words)]))
            asked.append((case, replace(request, reply_start="Answer:")))
    for case, request, completion in consult(models.vision, asked):
        _take(case, completion, LETTERS if request.reply_start else VISION, offered(case))


def _llm_request(case: Case, llm: LanguageModel, scoring: bool) -> Request:
    check_choices([proposal.text for proposal in case.proposals], llm, case.template)
    words = offered(case, case.template)
    if _is_entailment(case, llm, scoring):
        verdicts = tuple(VERDICTS[plain_label(label)] for label in words)
        return Request(claim_prompt(case, llm), 0, verdicts, ANSWER_TOKENS)
    has_opinion = llm.hosted and VISION in case.proposals[0].scores
    prompt = llm_prompt(case, llm, candidates=ranked(case) if has_opinion else ())
    if not scoring:
        longest = max(map(llm.count_tokens, words.values()))
        return Request(prompt, 1, (), max(ANSWER_TOKENS, longest + 1))
    options = tuple(words.values())
    if case.template and not llm.hosted:
        options += other_spellings(options, case.template)
    return Request(prompt, 0, options, ANSWER_TOKENS)


def _is_entailment(case: Case, llm: LanguageModel, scoring: bool) -> bool:
    return scoring and not (llm.hosted or case.template) and is_claim(case)


def _take(case: Case, completion: Completion, witness: str, words: Mapping[str, str]) -> None:
    if completion.scores:
        for n, proposal in enumerate(case.proposals):
            proposal.scores[witness] = log_sum(completion.scores[n :: len(case.proposals)])
        return
    reply = completion.replies[0] if completion.replies else None
    if reply and (word := matching_choice(reply.text, list(words.values()))):
        label = next(label for label in words if words[label] == word)
        case.candidates = [Candidate(label, probability(reply))]
    else:
        case.error = f"the reply {reply.text if reply else ''!r} is none of the allowed answers"
