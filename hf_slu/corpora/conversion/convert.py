"""The second pass: every core cuts the audio of one shard and streams it into its own file."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa

from hf_slu.corpora.catalog import Corpus
from hf_slu.corpora.conversion.card import dataset_card
from hf_slu.corpora.conversion.cutting import Clip, cut
from hf_slu.corpora.conversion.parquet import schema_of, write_shard
from hf_slu.corpora.conversion.plan import Row, nothing_usable, plan
from hf_slu.corpora.conversion.summary import SplitSummary
from hf_slu.corpora.items import Skipped
from hf_slu.corpora.prepared import DATA_FOLDER, NOTES_FILE, shard_name
from hf_slu.corpora.source import Source
from hf_slu.parallel import cores
from hf_slu.progress import track


def convert(
    corpus: Corpus, source: Source, folder: Path, workers: int | None = None
) -> dict[str, SplitSummary]:
    """Write the corpus into the empty `folder`. The files are the same for any number of workers."""
    splits = plan(corpus, source)
    schema = schema_of(splits.values())
    summaries = {name: SplitSummary(notes=split.notes) for name, split in splits.items()}
    fingerprint = hashlib.sha256()
    (folder / DATA_FOLDER).mkdir()
    # Threads suffice: libsndfile and Arrow do the work, without the interpreter's lock.
    pool = ThreadPoolExecutor(workers or cores())
    try:
        jobs = [
            (name, pool.submit(_convert_shard, rows, folder / shard_name(name, number), schema))
            for name, split in splits.items()
            for number, rows in enumerate(split.shards())
        ]
        for name, job in track(jobs, "Writing shards"):
            summary, digest = job.result()
            summaries[name].merge(summary)
            fingerprint.update(digest)
    finally:
        pool.shutdown(cancel_futures=True)
    if not any(summary.utterances for summary in summaries.values()):
        raise nothing_usable(source, (note for summary in summaries.values() for note in summary.notes))
    card = dataset_card(corpus, summaries, fingerprint.hexdigest()[:16])
    (folder / "README.md").write_text(card, encoding="utf-8")
    _write_notes(folder / NOTES_FILE, summaries)
    return summaries


def _convert_shard(rows: list[Row], path: Path, schema: pa.Schema) -> tuple[SplitSummary, bytes]:
    summary = SplitSummary()

    def counted_clips() -> Iterator[Clip]:
        for outcome in cut(rows):
            if isinstance(outcome, Skipped):
                summary.notes.append(outcome)
            else:
                summary.count(outcome)
                yield outcome

    write_shard(path, counted_clips(), schema)
    with path.open("rb") as shard:
        digest = hashlib.file_digest(shard, "sha256").digest()
    if not summary.utterances:
        path.unlink()
    return summary, digest


def _write_notes(path: Path, summaries: Mapping[str, SplitSummary]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for name, summary in summaries.items():
            for note in summary.notes:
                line = {"split": name, "action": note.action, "reason": note.reason, "origin": note.origin}
                print(json.dumps(line), file=file)
