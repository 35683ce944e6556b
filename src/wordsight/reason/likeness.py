"""The matcher's vector for each case, by which images are alike and labels fit them."""

from collections.abc import Sequence

import numpy as np

from wordsight.cases import Case, live
from wordsight.errors import RowError
from wordsight.models.loading import Models
from wordsight.models.vectors import image_vectors


def match_images(cases: Sequence[Case], models: Models) -> None:
    """Sets each case's `vector`. That of a pair is the mean."""
    if not (seen := [case for case in live(cases) if case.pictures and case.vector is None]):
        return
    found = image_vectors(models.matcher, [p for case in seen for p in case.pictures.values()])
    for case in seen:
        vectors = [found[picture] for picture in case.pictures.values()]
        read = [each for each in vectors if not isinstance(each, RowError)]
        if len(read) < len(vectors):
            case.error = str(next(each for each in vectors if isinstance(each, RowError)))
        else:
            case.vector = read[0] if len(read) == 1 else np.mean(read, axis=0)
            case.roles.add("matcher")
