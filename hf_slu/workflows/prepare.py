"""`prepare`: a corpus as it is distributed, into a folder that `load_dataset` and `train` open."""

import logging
from pathlib import Path

from hf_slu.corpora.catalog import find_corpus
from hf_slu.corpora.conversion.convert import convert
from hf_slu.corpora.conversion.summary import SplitSummary
from hf_slu.corpora.prepared import NOTES_FILE
from hf_slu.corpora.source import Source
from hf_slu.errors import SLUError
from hf_slu.files import PathLike, new_folder

logger = logging.getLogger(__name__)


def prepare(
    corpus: str,
    source: PathLike,
    output: PathLike,
    *,
    audio: PathLike | None = None,
    language: str | None = None,
    split: str | None = None,
    themes: PathLike | None = None,
    text_column: str | None = None,
    workers: int | None = None,
) -> dict[str, SplitSummary]:
    """Convert a corpus, and give the summary of each split.

    Args:
        corpus: A corpus such as `media`, or a format such as `kaldi`.
        source: Its folder, or one of its files.
        output: A new folder.
        audio: The folder of the recordings, if they are not under `source`.
        language: The code for rows whose files give none. For PORTMEDIA and MASSIVE, the part to convert.
        split: The one split to put everything in, whatever the files are called.
        themes: A table of each recording's theme, for DECODA and other Transcriber folders.
        text_column: The column of a manifest that holds the text.
        workers: The number of threads that cut audio; by default, one for each core.
    """
    if workers is not None and workers < 1:
        raise SLUError(f"workers must be at least 1, not {workers}")
    entry = find_corpus(corpus)
    files = Source.of(source, audio, language, split, themes, text_column)
    with new_folder(output) as folder:
        summaries = convert(entry, files, folder, workers)
    for name, summary in summaries.items():
        summary.log_notes(name)
    if any(summary.notes for summary in summaries.values()):
        logger.warning("%s gives the file and line of each", Path(output, NOTES_FILE))
    return summaries
