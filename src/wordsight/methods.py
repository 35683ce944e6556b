"""Each method, as the functions that fill the five steps. Only this file tells methods apart."""

from dataclasses import dataclass, replace
from functools import cache

from wordsight.reason.labels import cascade, scoring
from wordsight.reason.labels.choose import Labeller
from wordsight.reason.labels.lean import vision_scores_without_lean
from wordsight.reason.labels.matcher import matcher_scores
from wordsight.reason.labels.shortlist import shortlist, shortlist_by_matcher
from wordsight.reason.labels.survey import survey
from wordsight.reason.open.choose import ask_everyone, ask_llm, choose_answer, settle_by_sight
from wordsight.reason.open.propose import vision_beams
from wordsight.reason.open.reader import let_llm_decide, let_vision_decide
from wordsight.reason.papers.ensemble import Ensemble, interleaved
from wordsight.reason.papers.img2prompt import synthesise
from wordsight.reason.papers.prompts import ANSWERING, PICA, PROPHET, img2prompt_prompt
from wordsight.reason.papers.prophet import pick_by_answer
from wordsight.reason.reading.step import read_answers
from wordsight.reason.rewriting.rescore import ask_rewrites_alone
from wordsight.reason.rewriting.search import rewrite
from wordsight.reason.steps import Context, Step, in_turn, only, put_into_words, show_examples, skip


@dataclass(frozen=True)
class Steps:
    observe: Step = put_into_words
    pick_examples: Step = show_examples
    rewrite: Step = rewrite
    propose: Step = skip
    choose: Step = choose_answer


@dataclass(frozen=True)
class Method:
    open: Steps
    closed: Steps  # for rows with choices or labels
    survey: Step | None = None  # learns from a sample of a run's rows, before any is answered


def method_for(context: Context) -> Method:
    settings, hosted = context.settings, context.models.hosted
    return _methods("llm" in hosted, "vision" in hosted, settings.effort == "low")[settings.method]


@cache
def _methods(llm_hosted: bool, vision_hosted: bool, is_low: bool) -> dict[str, Method]:
    """A server's model is large and each request costs, so it gets one, and has the last word."""
    ask = let_llm_decide if llm_hosted else in_turn(ask_llm, ask_everyone)
    read = scoring.server_scores if llm_hosted else scoring.llm_scores

    def labels(observe: Step, *scorers: Step, votes: bool = True) -> Steps:
        labeller = Labeller(observe, in_turn(*scorers), votes, llm_hosted or vision_hosted)
        pick = labeller.pick_examples if votes else skip
        return Steps(observe, pick, skip, labeller.propose, labeller.choose)

    def paper(ensemble: Ensemble, pick_examples: Step = show_examples) -> Method:
        ensemble = replace(ensemble, asks_again=not llm_hosted)
        steps = Steps(pick_examples=pick_examples, propose=ensemble.propose, choose=ensemble.choose)
        return Method(steps, steps)

    rq_paper = paper(Ensemble(ANSWERING))
    by_words = labels(put_into_words, shortlist, read)
    rq = Method(Steps(propose=in_turn(ask_rewrites_alone, ask)), replace(by_words, rewrite=rewrite))
    rq = rq_paper if llm_hosted else rq
    # With no candidates from the image, rewrites are asked as under `rq`.
    as_rq = in_turn(rq.open.propose, rq.open.choose)
    by_llm = Steps(propose=in_turn(only(lambda c: c.rewrites and not c.proposals, as_rq), ask))

    look = let_vision_decide if vision_hosted else vision_beams
    sight = scoring.server_sight if vision_hosted else scoring.vision_scores_by_name
    first_look = in_turn(vision_beams, settle_by_sight)
    if llm_hosted and not is_low:
        first_look = vision_beams
    elif vision_hosted:
        first_look = let_vision_decide
    open_questions = replace(by_llm, observe=in_turn(read_answers, first_look, put_into_words))
    closed = Steps(cascade.ask_matcher, skip, skip, cascade.ask_where_needed, cascade.choose_label)
    auto = Method(open_questions, closed, survey)
    if llm_hosted and not is_low:
        second = skip if vision_hosted else vision_scores_without_lean
        auto = Method(
            open_questions, labels(put_into_words, matcher_scores, shortlist, second, read)
        )
    elif vision_hosted and not is_low:
        unseen = only(lambda case: not case.pictures, in_turn(put_into_words, read))
        scorers = cascade.ask_matcher_if_taught, shortlist_by_matcher, sight, unseen
        auto = Method(open_questions, labels(skip, *scorers, votes=False))
    return {
        "auto": auto,
        "caption": Method(by_llm, by_words),
        "blind": Method(replace(by_llm, observe=skip), labels(skip, shortlist, read)),
        "direct": Method(
            Steps(skip, skip, skip, look), labels(skip, shortlist, sight, votes=False)
        ),
        "rq": rq,
        "rq-paper": rq_paper,
        "pica": paper(Ensemble(PICA, likeliest_wins=True)),
        "img2prompt": paper(Ensemble(img2prompt_prompt, examples_when_choosing=5), synthesise),
        "prophet": paper(Ensemble(PROPHET, interleaved), pick_by_answer),
    }
