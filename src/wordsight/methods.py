"""Each method, as the functions that fill the five steps. Only this file tells methods apart."""

from dataclasses import dataclass, replace

from wordsight.models.loading import Models
from wordsight.reason.labels import scoring
from wordsight.reason.labels.choose import Labeller
from wordsight.reason.open.choose import ask_llm, ask_second_llm, choose_answer
from wordsight.reason.open.propose import vision_beams, vision_reply
from wordsight.reason.open.reader import let_llm_decide
from wordsight.reason.papers.ensemble import Ensemble, interleaved
from wordsight.reason.papers.img2prompt import synthesise
from wordsight.reason.papers.prompts import ANSWERING, PICA, PROPHET, img2prompt_prompt
from wordsight.reason.papers.prophet import pick_by_answer
from wordsight.reason.rewriting.rescore import ask_rewrites_alone
from wordsight.reason.rewriting.search import rewrite
from wordsight.reason.steps import Step, in_turn, only, put_into_words, show_examples, skip
from wordsight.settings import Settings


@dataclass(frozen=True)
class Steps:
    observe: Step = put_into_words
    pick_examples: Step = show_examples
    rewrite: Step = rewrite
    propose: Step = skip
    choose: Step = choose_answer


@dataclass(frozen=True)
class Method:
    name: str
    open: Steps
    closed: Steps  # for rows with choices or labels


def method_for(settings: Settings, models: Models) -> Method:
    # A server's model is large and each request costs, so it gets one, and has the last word.
    hosted = settings.parts.llm_answers and models.llm.hosted
    ask = let_llm_decide if hosted else in_turn(ask_llm, ask_second_llm)
    llm_scores = scoring.server_scores if hosted else scoring.llm_scores

    def labels(*scorers: Step) -> Steps:
        labeller = Labeller(in_turn(*scorers), is_paid=hosted)
        return Steps(
            put_into_words, labeller.pick_examples, skip, labeller.propose, labeller.choose
        )

    def paper(ensemble: Ensemble, pick_examples: Step = show_examples) -> tuple[Steps, Steps]:
        ensemble = replace(ensemble, asks_again=not hosted)
        steps = Steps(pick_examples=pick_examples, propose=ensemble.propose, choose=ensemble.choose)
        return steps, steps

    rq_paper, _ = paper(Ensemble(ANSWERING))
    rq = rq_paper if hosted else Steps(propose=in_turn(ask_rewrites_alone, ask))
    # With no candidates from the image, rewrites are asked as under `rq`.
    as_rq = only(lambda case: case.rewrites and not case.proposals, in_turn(rq.propose, rq.choose))
    by_llm = Steps(propose=in_turn(as_rq, ask))
    unaided = {"observe": skip, "pick_examples": skip}
    steps = {
        "auto": (
            Steps(propose=in_turn(vision_beams, by_llm.propose)),
            labels(scoring.vision_scores, llm_scores),
        ),
        "caption": (by_llm, labels(llm_scores)),
        "blind": (replace(by_llm, observe=skip), replace(labels(llm_scores), observe=skip)),
        "direct": (
            Steps(**unaided, propose=vision_reply),
            replace(labels(scoring.vision_scores_by_name), **unaided),
        ),
        "rq": (rq, rq_paper if hosted else replace(labels(llm_scores), rewrite=rewrite)),
        "rq-paper": (rq_paper, rq_paper),
        "pica": paper(Ensemble(PICA, likeliest_wins=True)),
        "img2prompt": paper(Ensemble(img2prompt_prompt, examples_when_choosing=5), synthesise),
        "prophet": paper(Ensemble(PROPHET, interleaved), pick_by_answer),
    }
    return Method(settings.method, *steps[settings.method])
