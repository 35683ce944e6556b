"""What an English question's words say of where its answer is, and of its type."""

import re

from wordsight.records import AnswerType, Item


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b({words})\b", re.IGNORECASE)


_ABOUT_PRINT = _any_of(
    r"(?<!you )says?|written|writing on|printed|(?<!to )reads?|text|words?(?! for| to| desc)|"
    r"letters?|spell\w*|title|headline|caption|slogan|inscri\w+|watermark|"
    r"what number|numbers? (is |are )?on|number of the (?!\w+[^su\W]s\b)\w+"
)
_USUALLY_PRINTED = _any_of(
    r"numbers?|brands?|logos?|signs?|labels?|price|total|date|airlines?|advertis\w+|sponsor\w*|"
    r"address|website|licen[cs]e|destination|route|company|name (is )?on|"
    r"(what|which) (street|road)|(name of th\w+ (\w+ )?|what is th\w+ (?=\w+ called))"
    r"(street|road|shop|store|restaurant|business|hotel|station)|street name"
)
_OFTEN_PRINTED = _any_of(
    r"names?|costs?|amount|value|(what|which) (time|year|make|model|team|street|city|bank)|maker|"
    r"shop|store|restaurant|business|author|photographer|score|limit|going|headed"
)
_NEVER_PRINTED = re.compile(
    r"^\W*(is|are|was|were|do|does|did|has|have|will|why|what colou?rs?|what shape|what language)\b"
    r"|\b(the (colou?rs?|shape|purpose) of|indicate|opposite|used for|made of)\b"
    r"|\b(mean|(mounted|attached) \w+)\W*$",
    re.IGNORECASE,
)
_COUNT = _any_of(r"how many|number of \w+s|number of people|count")
_FOR_NUMBER = _any_of(
    r"how (much|many|big|heavy|high|far|fast|old)|total|price|costs?|amount|value|percent\w*"
)
_FOR_DATE = _any_of("date|when")
_FOR_WORDS = re.compile(r"\W*(who|where|(in )?which)\b", re.IGNORECASE)
_FOR_NAME = _any_of(r"who|name|called|title|head\w+|company|business|shop|store|\w+ this from")
_FOR_CODE = _any_of(r"numbers?|no|code|id|reference|\w*phone|year|time|plate|route")
_FOR_TOTAL = _any_of(r"(?<!sub.)total|sum|overall|altogether|in all")
_FOR_ALL = re.compile(
    r"\b(meme|image|picture|text|it) (says?|reads?)"
    r"|\b(text|written) (in|on) th\w+ (meme|image|pict)",
    re.IGNORECASE,
)
_THING = re.compile(
    r"\b(?:the|this|that) "
    r"((?:(?!(?:the|this|that|of|on|in|is|was|for|to|says?|reads?)\b)\w+ ?){1,2})",
    re.IGNORECASE,
)
_FUNCTION_WORDS = "a an for how in is many much of on the this to was what which who"
_FOR_MOST = _any_of("highest|largest|biggest|greatest|most|maximum|peak")
_FOR_LEAST = _any_of("lowest|smallest|least|fewest|minimum")


def is_about_print(question: str) -> bool:
    return bool(_ABOUT_PRINT.search(question))


def is_usually_printed(question: str) -> bool:
    return is_about_print(question) or bool(_USUALLY_PRINTED.search(question))


def is_often_printed(question: str) -> bool:
    return is_usually_printed(question) or bool(_OFTEN_PRINTED.search(question))


def is_never_printed(question: str) -> bool:
    """Whether a span of the image's text would be the wrong kind of answer."""
    return bool(_NEVER_PRINTED.search(question))


def is_count(question: str) -> bool:
    return bool(_COUNT.search(question))


def asks_for_name(question: str) -> bool:
    return bool(_FOR_NAME.search(question))


def asks_for_code(question: str) -> bool:
    return bool(_FOR_CODE.search(question))


def asks_for_total(question: str) -> bool:
    return bool(_FOR_TOTAL.search(question))


def asks_for_all_text(question: str) -> bool:
    return bool(_FOR_ALL.search(question))


def content_words(question: str) -> set[str]:
    return set(re.findall(r"\w+", question.casefold())) - set(_FUNCTION_WORDS.split())


def thing_in(question: str) -> str | None:
    """What it takes to be in the image: the bus, in "What is the number of the bus?"."""
    things = [each.strip() for each in _THING.findall(question)]
    return next((t for t in reversed(things) if t not in ("image", "photo", "picture")), None)


def extreme_sign(question: str) -> int:
    """1 if it asks for the largest of some figures, -1 for the smallest, and otherwise 0."""
    return bool(_FOR_MOST.search(question)) - bool(_FOR_LEAST.search(question))


def must_be_printed(item: Item) -> bool:
    """A typed answer is read or absent. A count may also be made by looking."""
    return bool(item.answer_type) and not (item.answer_type == "number" and is_count(item.question))


def kind_of(item: Item) -> AnswerType:
    if item.answer_type or _FOR_WORDS.match(item.question):
        return item.answer_type or "text"
    if _FOR_DATE.search(item.question):
        return "date"
    return "number" if _FOR_NUMBER.search(item.question) else "text"
