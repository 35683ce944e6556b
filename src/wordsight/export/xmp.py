"""Labels as keywords (`dc:subject`) in XMP sidecar files, beside the images."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from xml.dom.minidom import Document, Element, Text, parseString
from xml.parsers.expat import ExpatError

from wordsight.export.labelled import Answer, Labelled, is_nested
from wordsight.export.names import listed
from wordsight.files.atomic import replacing
from wordsight.render.plain import one_line

log = logging.getLogger(__name__)

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
DC = "http://purl.org/dc/elements/1.1/"
# Lists the keywords that wordsight added, so that it never takes back one of the user's.
OURS = "urn:wordsight:xmp:1/"
_BETWEEN = "\t"  # a variable and its keyword, in that list
_EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{RDF}"/></x:xmpmeta>'.encode()


def write_sidecars(rows: list[Labelled]) -> int:
    """Returns how many sidecars now have keywords from these rows."""
    by_image: dict[Path, list[Answer]] = defaultdict(list)
    for row in rows:
        for image in row.images:
            if image.path and not row.url:
                by_image[image.path] += row.answers
    nested, stems, done = is_nested(rows), cache(_stems), 0
    for image_path, answers in by_image.items():
        path = _sidecar(image_path, stems)
        try:
            done += _update(path, answers, nested)
        except (ExpatError, ValueError, LookupError):
            log.warning("%s is left as it is: it cannot be read as XMP.", path)
    return done


def _sidecar(image: Path, stems: Callable[[Path], Counter[str]]) -> Path:
    """photo.jpg.xmp, or an existing photo.xmp if no other file could be its photo."""
    for ending in ".xmp", ".XMP":
        if (own := image.with_name(image.name + ending)).exists():
            return own
        if (short := image.with_suffix(ending)).exists() and stems(image.parent)[image.stem] == 2:
            return short
    return image.with_name(f"{image.name}.xmp")


def _stems(folder: Path) -> Counter[str]:
    return Counter(Path(name).stem for name in listed(folder))


def _update(path: Path, answers: list[Answer], nested: bool) -> bool:
    def keyword(answer: Answer, label: str) -> str:
        return _text(f"{answer.variable}: {label}" if nested else label)

    def is_outdated(variable: str, word: str) -> bool:
        return any(
            _text(each.variable) == variable
            and (not each.choices or any(keyword(each, label) == word for label in each.choices))
            for each in answers
        )

    wanted = {keyword(a, label): _text(a.variable) for a in answers for label in a.labels}
    document = parseString((path.exists() and path.read_bytes()) or _EMPTY)
    keywords, ours = _list(document, DC, "dc:subject"), _list(document, OURS, "wordsight:added")
    before = document.toxml()
    for item, entry in list(_items(ours)):
        variable, _, word = entry.rpartition(_BETWEEN)
        if word not in wanted and is_outdated(variable, word):
            ours.removeChild(item)
            for old in [each for each, text in _items(keywords) if text == word]:
                keywords.removeChild(old)
    present = {text for _, text in _items(keywords)}
    for word in sorted(wanted.keys() - present):
        _append(document, keywords, word)
        _append(document, ours, wanted[word] + _BETWEEN + word)
    if document.toxml() != before:
        with replacing(path) as draft:
            draft.write_bytes(document.toxml("utf-8"))
    return bool(wanted)


def _list(document: Document, space: str, name: str) -> Element:
    """The `rdf:Bag` of a property of the image itself, which is added if it is not there."""
    prefix, local = name.split(":")
    root = document.getElementsByTagNameNS(RDF, "RDF")[0]
    descriptions = _children(root, RDF, "Description")
    held = [found for each in descriptions for found in _children(each, space, local)]
    if held:
        return (_children(held[0], RDF, "Bag") or _children(held[0], RDF, "Seq"))[0]
    if any(each.hasAttributeNS(space, local) for each in descriptions):
        raise ValueError(f"{name} is not a list")
    description = _child(document, root, RDF, "rdf:Description")
    about = descriptions[0].getAttributeNS(RDF, "about") if descriptions else ""
    description.setAttributeNS(RDF, "rdf:about", about)
    description.setAttribute("xmlns:rdf", RDF)
    description.setAttribute(f"xmlns:{prefix}", space)
    return _child(document, _child(document, description, space, name), RDF, "rdf:Bag")


def _children(parent: Element, space: str, local: str) -> list[Element]:
    return [e for e in parent.getElementsByTagNameNS(space, local) if e.parentNode is parent]


def _child(document: Document, parent: Element, space: str, name: str) -> Element:
    element = document.createElementNS(space, name)
    parent.appendChild(element)
    return element


def _items(bag: Element) -> Iterator[tuple[Element, str]]:
    for item in _children(bag, RDF, "li"):
        yield item, "".join(node.data for node in item.childNodes if isinstance(node, Text))


def _append(document: Document, bag: Element, text: str) -> None:
    name = f"{bag.prefix}:li" if bag.prefix else "li"
    _child(document, bag, RDF, name).appendChild(document.createTextNode(text))


def _text(label: str) -> str:
    """Without what XML cannot hold."""
    return one_line(label).translate({9: " ", 0xFFFE: None, 0xFFFF: None})
