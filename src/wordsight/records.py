"""What flows through the pipeline: frozen data with no behaviour."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from PIL.Image import Image

ImageSource: TypeAlias = "Path | bytes | Image"
AnswerType: TypeAlias = Literal["number", "date", "text"]
DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]
Box: TypeAlias = tuple[float, float, float, float]  # left, top, right, bottom; from 0 to 1

NOT_THERE = ""  # a candidate's or an example's text, for "the image does not hold the answer"


@dataclass(frozen=True, slots=True)
class Item:
    """One thing to answer. It has no field for the right answer, so none can reach a prompt."""

    id: str = ""
    image: "ImageSource | None" = None
    image2: "ImageSource | None" = None
    image_name: str | None = None  # the image as the user wrote it; the result's `image`
    question: str = ""
    text: str = ""
    choices: tuple[str, ...] = ()  # labels or options; empty for an open question
    description: str | None = None  # ready-made words: no vision model runs
    description2: str | None = None
    edited_description: str | None = None  # replaces the words; the vision model still proposes
    struck: tuple[str, ...] = ()  # candidates that a reviewer has ruled out
    columns: Mapping[str, Any] = field(default_factory=dict)  # passed through to the result
    problem: str | None = None  # why the row cannot be answered, if its reader already knows
    definitions: tuple[tuple[str, str], ...] = ()  # choices, each with what it means
    warnings: tuple[str, ...] = ()  # what its reader could not get, such as a blank image cell
    answer_type: AnswerType | None = None  # of an open question
    # For yes or no to one of several labels that may all apply: that one, and all of them.
    tag: str = ""
    tags: tuple[str, ...] = ()
    urls: tuple[str, ...] = ()  # of images that `files.downloads.fetched` has yet to put on disk


@dataclass(frozen=True, slots=True)
class Variable:
    """One of several questions that are asked of every row."""

    name: str
    question: str
    labels: tuple[str, ...] = ()  # empty for an open question
    definitions: tuple[tuple[str, str], ...] = ()  # labels, each with what it means
    column: str | None = None  # where a table has its known answers
    answer_type: AnswerType | None = None
    tags: tuple[str, ...] = ()  # where its name is one of several labels that may all apply


@dataclass(frozen=True, slots=True)
class Example:
    """A solved item, shown to the LLM before the one that it must answer."""

    item: Item
    answer: str


@dataclass(frozen=True, slots=True)
class SeenImage:
    path: str | None  # absolute; None for an image that was given in memory
    sha256: str


@dataclass(frozen=True, slots=True)
class Observation:
    kind: str  # "caption", "description", ...
    text: str
    model: str | None = None  # None where the user supplied the words
    score: float | None = None
    image: int = 0  # 1 for the right image of a pair


@dataclass(frozen=True, slots=True)
class UsedExample:
    id: str
    question: str
    answer: str
    similarity: float | None = None
    shown: bool = True  # False for one that voted without being in the prompt


@dataclass(frozen=True, slots=True)
class Rewrite:
    """The question with phrases of the description put in."""

    text: str
    spans: tuple[tuple[int, int], ...] = ()  # character ranges of `text` that were put in
    scores: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    logprob: float | None = None


@dataclass(frozen=True, slots=True)
class Call:
    """One prompt, what the model wrote, and how likely it found the answers that it was given."""

    model: str
    prompt: str
    replies: tuple[Reply, ...] = ()
    scored: tuple[Reply, ...] = ()


@dataclass(frozen=True, slots=True)
class Candidate:
    text: str
    confidence: float | None


@dataclass(frozen=True, slots=True)
class Calibration:
    """A label's score is its bias plus the weighted scores that the scorers gave it."""

    examples: int  # how many the weights were fitted on
    weights: Mapping[str, float]  # by scorer
    biases: Mapping[str, float]  # by label
    votes: Mapping[str, float] = field(default_factory=dict)  # the examples' score for each label
    expected_accuracy: float | None = None  # from 0 to 1, by cross-validation on the examples


@dataclass(frozen=True, slots=True)
class Opinion:
    """What one scorer said, or why it was not asked."""

    scorer: str
    weight: float | None = None
    said: tuple[Candidate, ...] = ()  # its best few answers
    skipped: str | None = None


@dataclass(frozen=True, slots=True)
class Quote:
    """The printed text that an answer was read from."""

    text: str
    box: Box | None = None  # None for text that the user typed
    image: int = 0  # 1 for the right image of a pair


@dataclass(frozen=True, slots=True)
class Trace:
    method: str = ""
    models: Mapping[str, str] = field(default_factory=dict)  # by role: "vision", "llm", ...
    images: tuple[SeenImage, ...] = ()
    text: str = ""
    choices: tuple[str, ...] = ()
    observations: tuple[Observation, ...] = ()
    examples: tuple[UsedExample, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()
    calls: tuple[Call, ...] = ()
    cuts: tuple[str, ...] = ()  # whatever a model did not get: text, examples, frames, characters
    opinions: tuple[Opinion, ...] = ()
    calibration: Calibration | None = None
    code_column: str | None = None  # where a codebook says that the user's own codes are
    answer_type: AnswerType | None = None
    span: Quote | None = None
    variables: Mapping[str, "Result"] = field(default_factory=dict)  # of a codebook, by name


@dataclass(frozen=True, slots=True)
class Result:
    id: str
    image: str | None
    status: Literal["ok", "error"]
    task: Literal["answer", "describe", "find"] = "answer"
    question: str = ""
    answer: str | None = None
    confidence: float | None = None
    candidates: tuple[Candidate, ...] = ()  # best first
    needs_review: bool = False
    warnings: tuple[str, ...] = ()  # short sentences: what a model did not get
    description: str | None = None  # in place of the answer fields when the task is "describe"
    error: str | None = None
    trace: Trace = field(default_factory=Trace)
    columns: Mapping[str, Any] = field(default_factory=dict)
    score: float | None = None  # in place of the answer fields when the task is "find"
