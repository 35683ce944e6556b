"""Which output files may be replaced: those that are still just as we wrote them."""

import hashlib
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from wordsight.errors import UsageError
from wordsight.files.results import write_rows
from wordsight.files.tables.reading import Row
from wordsight.files.tables.writing import writer_for
from wordsight.runs.journal import Journal


def check_names(outputs: Sequence[Path], inputs: Iterable[Path], overwrite: bool) -> None:
    existing_inputs = [path for path in inputs if path.exists()]
    for output in outputs:
        writer_for(output)
        if output.exists() and not output.is_file():
            raise UsageError(f"cannot write {output}: it is not a file")
        if not overwrite and output.exists() and any(map(output.samefile, existing_inputs)):
            raise UsageError(f"{output} is an input: choose another output, or add --overwrite")


def check_untouched(journal: Journal) -> None:
    output, written = journal.output, journal.note("signatures") or []
    if not output.exists() or not output.stat().st_size:
        return
    signature = _signature(output, output.suffix)
    if written and any(ours.startswith(signature) for ours in written):
        return
    fault = (
        "has been changed since wordsight wrote it"
        if written
        else "exists, and no journal beside it shows that wordsight wrote it"
    )
    raise UsageError(f"{output} {fault}: rename it, choose another output, or add --overwrite")


def publish(
    journals: Sequence[Journal], rows: Callable[[], Iterator[Row]], overwrite: bool
) -> None:
    by_output = {journal.output: journal for journal in journals}
    signatures = {}

    def vouch_for(output: Path, draft: Path) -> None:
        journal = by_output[output]
        if not overwrite:
            check_untouched(journal)  # it may have been edited while the run went on
        signatures[output] = _signature(draft, output.suffix)
        # A kill leaves the old file or the new one, so both count as ours for now.
        journal.set_notes(signatures=[*(journal.note("signatures") or []), signatures[output]])

    write_rows(list(by_output), rows, vouch_for)
    for output, journal in by_output.items():
        journal.set_notes(signatures=[signatures[output]])


def _signature(path: Path, suffix: str) -> str:
    """JSON Lines that were only cut short, by a copy or a full disk, give a prefix of theirs."""
    with path.open("rb") as file:
        if suffix.lower() != ".jsonl":
            return hashlib.file_digest(file, "sha256").hexdigest()
        checksums = bytearray()
        for line in file:
            if line.endswith(b"\n") or not line.startswith(b'{"id": '[: len(line)]):
                checksums += zlib.crc32(line).to_bytes(4)
            elif line.endswith(b"}") and b'"version": ' in line[-20:]:  # whole, but for its end
                checksums += zlib.crc32(line + b"\n").to_bytes(4)
        return checksums.hex()
