"""Properties of the parser of label lists, over seeded random input."""

import csv
import io

from hypothesis import given, settings
from hypothesis import strategies as st

from wordsight.errors import UsageError
from wordsight.jobs.labels import label_list, typed_list

seeded = settings(derandomize=True, deadline=None, database=None)
label = st.text(st.sampled_from("ab É猫,\"';_-1"), min_size=1).map(str.strip).filter(bool)
labels = st.lists(label, min_size=2, max_size=8)


def written(entries):
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(entries)
    return text.getvalue()


@seeded
@given(labels, labels)
def test_lists_come_back_as_written_and_are_joined(first, second):
    assert typed_list(written(first), written(second)) == (*first, *second)


@seeded
@given(labels, st.sampled_from([",", ", ", " , ", "\n", ",\r\n", "|", " | "]))
def test_any_usual_separator_gives_the_same_labels(entries, separator):
    entries = [each.replace(",", "c").replace('"', "q") for each in entries]
    assert typed_list(f" {separator.join(entries)}{separator}") == tuple(entries)


@seeded
@given(st.text() | st.text(st.sampled_from('aA,"| \n\0')))
def test_any_text_gives_distinct_trimmed_labels_or_a_clear_error(text):
    try:
        found = label_list(text)
    except UsageError as error:
        assert "--labels" in str(error)
    else:
        assert len({each.casefold() for each in found}) == len(found) > 1
        assert all(each and each == each.strip() for each in found)
