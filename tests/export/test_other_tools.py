import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from wordsight import UsageError, Wordsight
from wordsight.export.xmp import DC, RDF
from wordsight.runs.variables import gathered

THEIRS = f"""<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="{RDF}"><!-- edits -->
<r:Description r:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="5" xmlns:d="{DC}">
<d:subject><r:Bag><r:li>Málaga</r:li><r:li>dog</r:li></r:Bag></d:subject>
</r:Description></r:RDF></x:xmpmeta><?xpacket end="w"?>"""


def keywords(row, sidecar="photos/a.png.xmp"):
    Wordsight.export([row], xmp=True)
    return [item.text for item in ElementTree.parse(sidecar).iterfind(f".//{{{DC}}}subject/*/*")]


def test_a_repeat_replaces_only_the_keywords_of_its_own_task(photo):
    assert keywords(photo("a.png", "cat")) == ["cat"]
    assert keywords(photo("a.png", "<in> & out", ("<in> & out", "no"))) == ["cat", "<in> & out"]
    assert keywords(photo("a.png", "dog")) == ["<in> & out", "dog"]


@pytest.mark.parametrize("sidecar", ["photos/a.png.xmp", "photos/a.xmp"])
def test_a_sidecar_keeps_what_it_had(photo, sidecar):
    photo("a.png", "dog")
    Path(sidecar).write_text(THEIRS, encoding="utf-8")
    assert keywords(photo("a.png", "dog"), sidecar) == ["Málaga", "dog"]
    assert Path(sidecar).read_text(encoding="utf-8") == THEIRS
    assert keywords(photo("a.png", "cat"), sidecar) == ["Málaga", "dog", "cat"]
    written = Path(sidecar).read_text(encoding="utf-8")
    assert all(part in written for part in ('xmp:Rating="5"', "<!-- edits -->", "<?xpacket end"))
    assert keywords(photo("a.png", "dog"), sidecar) == ["Málaga", "dog"]


@pytest.mark.parametrize("content", ["not XML", "<other/>", THEIRS[:-40]])
def test_a_sidecar_that_cannot_be_read_is_left(photo, content, caplog):
    row = photo("a.png", "cat")
    Path("photos/a.png.xmp").write_text(content, encoding="utf-8")
    assert Wordsight.export([row], xmp=True) == {"sidecars": 0}
    assert Path("photos/a.png.xmp").read_text(encoding="utf-8") == content
    assert "left as it is" in caplog.text


def test_tasks_fit_their_interface(photo):
    parts = {
        "the pet": photo("a b.png", "cat", question="Which?"),
        "image": photo("a b.png", "red", (), question="Colour?"),
    }
    row = gathered(parts)
    Wordsight.export([replace(row, trace=replace(row.trace, text="hi"))], label_studio="t.json")
    (task,) = json.loads(Path("t.json").read_text())
    assert task["data"]["image"] == "/data/local-files/?d=photos/a%20b.png"
    tags = {each.get("name"): each for each in ElementTree.parse("t.xml").getroot()}
    regions = task["predictions"][0]["result"]
    assert [(tags[each["from_name"]].tag, each["value"]) for each in regions] == [
        ("Choices", {"choices": ["cat"]}),
        ("TextArea", {"text": ["red"]}),
    ]
    assert [choice.get("value") for choice in tags["the_pet"]] == ["cat", "dog"]
    assert (tags["image"].tag, tags["text"].get("value")) == ("Image", "$text")
    with pytest.raises(UsageError, match="exists"):
        Wordsight.export([row], label_studio="t.json")
