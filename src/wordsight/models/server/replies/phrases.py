"""Tells an answer to an open question from talk.

An answer is a short phrase, alone or as the end of "It is ...". Other text counts only if
the model put it in the answer's JSON field, and there too it must not decline or be prose.
"""

import re

from wordsight.errors import RowError
from wordsight.models.server.tokens import count_words
from wordsight.models.text.abbreviations import ABBREVIATIONS

PHRASE_WORDS = 6
FIELD_WORDS = 40  # for an address or a sign; prose ends with a full stop
MARKUP = ' \t*`"“”'

_STOPS = (".", "!", "。")
_MEDIUM = r"(?:image|picture|photo)s?"
_APOLOGY = r"sorry|apolog\w+|unfortunately|as an ai|please \w+ (?:an?|the|more)"
_INABILITY = (
    r"cannot|can't|(?:unable|impossible|not possible) to|hard to (?:say|tell)|(?:is|'s) unclear"
)
_UNWILLINGNESS = r"i(?:'\w+)?(?: \w+){0,2} (?:not|\w+n't|no|refuse|decline)"
_LACK_OF_INPUT = (
    rf"(?:no|not|without)(?: \w+)? (?:{_MEDIUM}|answer|information|context)|"
    rf"{_MEDIUM}(?: is| was)? (?:not|missing|unavailable)"
)
_DECLINING = re.compile(
    rf"\b(?:{_APOLOGY}|{_INABILITY}|{_UNWILLINGNESS}|{_LACK_OF_INPUT})\b", re.IGNORECASE
)
_SPEAKER = re.compile(r"(?:i(?:'\w+)?|let me|let's|we(?:'\w+)?)(?: \S+){3}", re.IGNORECASE)
# A finite verb between two words makes a clause: "it was lost", but not "Will Smith".
# So does a closing participle, as in a notice: "Access denied".
_CLAUSE = re.compile(
    r"\w (?:am|is|are|was|were|has|have|had|do|does|did|will|would|could|should|must|\w+n't) \w|"
    r"\b(?:it|that|there|here|they|you)'\w+ \w|"
    r"\w \w{3,}[^\We]ed[.!]?\Z",
    re.IGNORECASE,
)
_ASSENT = re.compile(
    r"\A(?:(?:sure(?: thing)?|certainly|of course|absolutely|alright)(?:[,.!]\s*|\Z)|"
    r"(?:ok|okay|well)[,.!]\s+)",
    re.IGNORECASE,
)
_HANDOVER = re.compile(r"\Ahere\b[^:\n]*:\s+", re.IGNORECASE)
_LEAD_IN = re.compile(
    r"\A(?:the |my )?(?:short |final |correct )?(?:answer|label)(?: is\b:?|\**:)", re.IGNORECASE
)
_STATEMENT = re.compile(
    rf"(?:(?:based on|according to|in|from) [^,]+, |i think )?"
    rf"(?:(?:it|this|that|there|they|these|(?!the {_MEDIUM} is (?!an? ))the(?: \w+){{1,6}}?)"
    r"(?: is| are|'s|'re| (?:appears|seems) to be| looks like)|"
    rf"th(?:e|is) {_MEDIUM} (?:shows|depicts)) (.+)",
    re.IGNORECASE,
)
_CAPTION_OPENING = re.compile(
    rf"\A(?:(?:this is )?an?|the|this) {_MEDIUM} (?:of|shows|depicts) ", re.IGNORECASE
)
_NOUN_PHRASE = re.compile(r"(?:an?|the) .+|[A-Z\d].*|(?!(?:not|no|too)\b)\S+(?: \S+)?")
_YES_OR_NO = re.compile(r"(yes|no)\**[,.;!]\**\s+\D", re.IGNORECASE)
_OPEN_QUESTION = re.compile(r"\s*(?:wh(?:at|ich|o|ere|en|y)|how)\b", re.IGNORECASE)
_NO_ABBREVIATION = "".join(rf"(?<!\b{word}\.)" for word in ["[a-z]", *sorted(ABBREVIATIONS)])
_SENTENCE_END = re.compile(rf"(?<=[.!?]){_NO_ABBREVIATION} +(?!\d)|\s*\n\s*", re.IGNORECASE)


class NoAnswerError(RowError):
    """The reply is no answer. Asking once more may bring one."""


def declines(text: str) -> bool:
    """Whether a reply apologises, says what it cannot do, or misses its input."""
    return bool(_DECLINING.search(text.replace("\u2019", "'")))


def no_answer(text: str, fault: str = "is not an answer") -> NoAnswerError:
    line = " ".join(text.split())
    return NoAnswerError(f"the server's reply {line[:100] + '…' * (len(line) > 100)!r} {fault}")


def bare(text: str) -> str:
    """From "**Answer:** rice" to "rice"."""
    return _LEAD_IN.sub("", text.strip().removeprefix("- ").strip(MARKUP)).strip().strip(MARKUP)


def short_answer(text: str, prompt: str, *, is_field: bool) -> str:
    whole = bare(text)
    if _is_quotation(whole, prompt):
        return whole
    if declines(text):
        raise no_answer(text)
    question = "".join(re.findall(r"(?:^|[:.?])([^:.?\n]*)(?=\?)", prompt, re.MULTILINE)[-1:])
    if answer := _answer_in(text, question):
        return answer
    most_words = PHRASE_WORDS if whole.endswith(_STOPS) else FIELD_WORDS
    if is_field and _is_text(whole) and count_words(whole) <= most_words:
        return " ".join(whole.split())
    raise no_answer(text)


def sentence(text: str) -> str:
    """The first line of a caption, or of other running text. What it quotes is not its own word."""
    lines = [bare(line) for line in _ASSENT.sub("", text).splitlines()]
    first = next((line for line in lines if line and not line.endswith(":")), "")
    if not first or not _is_text(first.rstrip("?")) or declines(re.sub(r'["“].*?["”]', "", first)):
        raise no_answer(text)
    return first


def following(start: str, text: str) -> str:
    """After "A photo of", the sentence "The image shows a dog." goes on as "a dog."."""
    if not start:
        return text
    text = _CAPTION_OPENING.sub("", text)
    text = re.sub(r"\A(?:An?|The)\b", lambda article: article[0].lower(), text)
    return re.sub(r"\A(?:an?|the) ", "", text) if start.endswith("The") else text


def _answer_in(text: str, question: str) -> str | None:
    text = _HANDOVER.sub("", _ASSENT.sub("", text.replace("\u2019", "'")))
    if (verdict := _YES_OR_NO.match(bare(text))) and not _OPEN_QUESTION.match(question):
        return verdict[1]
    sentences = [each for each in _SENTENCE_END.split(text) if bare(each)]
    if announced := [each for each in sentences if _LEAD_IN.match(each.strip(MARKUP))]:
        return _stated(announced[-1], question) or _phrase(announced[-1])
    while sentences and bare(sentences[0]).endswith(":"):
        del sentences[0]
    if not sentences:
        return None
    first, *rest = sentences
    if rest and first.endswith("!") and (stated := _stated(rest[0], question)):
        return stated  # "Good question! It is a dog."
    if stated := _stated(first, question):
        return stated
    # A phrase with more behind it may be a greeting or a heading, unless the rest bears it out.
    phrase = _phrase(first)
    stands_alone = f"{first}\n\n" in text and not first.endswith((".", "!", "*"))
    if phrase and rest and not stands_alone:
        noun = phrase.rstrip(".!").split()[-1].casefold()
        return phrase if noun in re.findall(r"\w+", " ".join(rest).casefold()) else None
    return phrase


def _stated(text: str, question: str) -> str | None:
    """The "a dog" of "It is a dog.". To "Is it a dog?", that would be no answer."""
    found = _STATEMENT.fullmatch(bare(text))
    phrase = _phrase(found[1].rstrip(".!")) if found else None
    if not phrase or not _NOUN_PHRASE.fullmatch(phrase):
        return None
    return None if phrase.split()[-1].lower() in re.findall(r"\w+", question.lower()) else phrase


def _phrase(text: str) -> str | None:
    text = bare(text)
    words = count_words(re.sub(r"(?i)\A(?:an?|the) ", "", text))
    # A full stop after five words marks a sentence in any language.
    is_short = words <= PHRASE_WORDS - 2 * text.endswith(_STOPS)
    is_plain = ": " not in text and not _CLAUSE.search(text)
    return text if is_short and is_plain and _is_text(text) else None


def _is_text(text: str) -> bool:
    is_markup = re.match(r"[{<]\W*[A-Za-z]|#+ |\[\W", text) or "```" in text
    is_talk = _SPEAKER.match(text) or text.endswith(("?", ":")) or not _ASSENT.sub("", text)
    return bool(text.strip(".!…_-")) and not (is_markup or is_talk)


def _is_quotation(text: str, prompt: str) -> bool:
    """Words copied from the evidence, such as a sign's, may say anything."""
    words = text.rstrip(".!")
    is_short = len(words.split()) <= PHRASE_WORDS and "\n" not in words and _is_text(words)
    return is_short and bool(re.search(rf"(?<!\w){re.escape(words)}(?!\w)", prompt, re.IGNORECASE))
