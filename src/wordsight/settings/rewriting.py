"""How questions are rewritten (Lan et al., 2023). The defaults are ours; `PAPER` is theirs."""

from typing import Literal, TypeAlias, get_args

from pydantic import BaseModel, Field

# The rows of the paper's Table 2.
Part: TypeAlias = Literal["choosing", "fluency", "integrity", "syntax", "weights", "confidences"]
# What the authors' code adds to the paper.
Filter: TypeAlias = Literal["gate", "longer", "rarer"]

BUILT_IN_PARSER = "built-in"
PAPER = {"rq_phrases": "all", "rq_alpha": 0.3, "rq_rho": 0.5, "rq_depth": 2}


class RewritingSettings(BaseModel, defer_build=True):
    rewrites: int = Field(
        0,
        ge=0,
        le=20,
        description="Also ask up to this many rewrites of an open question; 5 for rq and rq-paper.",
    )
    rq_phrases: Literal["pointing", "nouns", "all"] = Field(
        "pointing", description="Rewriting: which phrases of the question may be replaced."
    )
    rq_depth: int = Field(1, ge=1, le=4, description="Rewriting: the most edits in one rewrite.")
    rq_alpha: float = Field(0.0, ge=0, le=10, description="Rewriting: the weight of fluency.")
    rq_beta: float = Field(
        1.0, ge=0, le=100, description="Rewriting: the weight of semantic integrity."
    )
    rq_rho: float = Field(
        1.5, ge=0, description="Rewriting: how far below the question's 1.9 a rewrite may score."
    )
    rq_parser: str = Field(
        BUILT_IN_PARSER,
        description="Rewriting: a spaCy pipeline's name or folder, to find phrases.",
    )
    rq_fluency: str = Field(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        description="Rewriting: a causal language model, or a file from train-fluency.",
    )
    rq_filters: tuple[Filter, ...] = Field(
        (), description=f"Rewriting: the authors' extra filters: {', '.join(get_args(Filter))}."
    )
    rq_without: tuple[Part, ...] = Field(
        (), description=f"Rewriting: parts to switch off: {', '.join(get_args(Part))}."
    )

    @property
    def fluency_weight(self) -> float:
        return 0.0 if "fluency" in self.rq_without else self.rq_alpha

    @property
    def integrity_weight(self) -> float:
        return 0.0 if "integrity" in self.rq_without else self.rq_beta
