"""One `datasets` builder for each corpus, giving the rows that `prepare` writes.

builder = Media(data_dir="corpora/media")
builder.download_and_prepare()
dataset = builder.as_dataset()
"""

import hashlib
from collections.abc import Iterator
from typing import Any, ClassVar

import datasets

from hf_slu.corpora.catalog import CORPORA
from hf_slu.corpora.conversion.cutting import cut
from hf_slu.corpora.conversion.parquet import GROUP_ROWS, record, schema_of
from hf_slu.corpora.conversion.plan import plan
from hf_slu.corpora.conversion.summary import SplitSummary
from hf_slu.corpora.items import Skipped
from hf_slu.corpora.prepared import FORMAT_VERSION
from hf_slu.corpora.source import Source
from hf_slu.files import PathLike


class CorpusBuilder(datasets.GeneratorBasedBuilder):
    """Takes the options of `hf_slu.prepare`, then those of any `DatasetBuilder`."""

    CORPUS: ClassVar[str]
    VERSION = datasets.Version(f"{FORMAT_VERSION}.0.0")
    DEFAULT_WRITER_BATCH_SIZE = GROUP_ROWS

    def __init__(
        self,
        data_dir: PathLike,
        *,
        audio: PathLike | None = None,
        language: str | None = None,
        split: str | None = None,
        themes: PathLike | None = None,
        text_column: str | None = None,
        **builder_options: Any,
    ) -> None:
        source = Source.of(data_dir, audio, language, split, themes, text_column)
        self._splits = plan(CORPORA[self.CORPUS], source)
        self._schema = schema_of(self._splits.values())
        super().__init__(**{"dataset_name": self.CORPUS, "hash": self._fingerprint(), **builder_options})

    def _fingerprint(self) -> str:
        """Key the cache on the rows and their recordings, since `datasets` never looks at a source again."""
        digest = hashlib.sha256()
        for name, split in self._splits.items():
            for row in split.rows.values():
                status = row.recording.stat() if row.recording and row.recording.exists() else None
                digest.update(repr((name, row, status and (status.st_size, status.st_mtime_ns))).encode())
        return digest.hexdigest()[:16]

    def _info(self) -> datasets.DatasetInfo:
        features = datasets.Features.from_arrow_schema(self._schema)
        return datasets.DatasetInfo(description=CORPORA[self.CORPUS].title, features=features)

    def _split_generators(self, dl_manager: datasets.DownloadManager) -> list[datasets.SplitGenerator]:
        for name, split in self._splits.items():
            if not split.rows:
                SplitSummary(notes=split.notes).log_notes(name)
        names = [name for name, split in self._splits.items() if split.rows]
        return [datasets.SplitGenerator(name, gen_kwargs={"name": name}) for name in names]

    def _generate_examples(self, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
        split = self._splits[name]
        summary = SplitSummary(notes=[*split.notes])
        for shard in split.shards():
            for outcome in cut(shard):
                if isinstance(outcome, Skipped):
                    summary.notes.append(outcome)
                else:
                    yield outcome.row.id, record(outcome, self._schema)
        summary.log_notes(name)


class Media(CorpusBuilder):
    CORPUS = "media"


class Portmedia(CorpusBuilder):
    CORPUS = "portmedia"


class Ester1(CorpusBuilder):
    CORPUS = "ester1"


class Ester2(CorpusBuilder):
    CORPUS = "ester2"


class Quaero(CorpusBuilder):
    CORPUS = "quaero"


class Etape(CorpusBuilder):
    CORPUS = "etape"


class Epac(CorpusBuilder):
    CORPUS = "epac"


class Repere(CorpusBuilder):
    CORPUS = "repere"


class Decoda(CorpusBuilder):
    CORPUS = "decoda"


class Slurp(CorpusBuilder):
    CORPUS = "slurp"


class Slue(CorpusBuilder):
    CORPUS = "slue"


class Massive(CorpusBuilder):
    CORPUS = "massive"


class Transcriber(CorpusBuilder):
    CORPUS = "transcriber"


class Stm(CorpusBuilder):
    CORPUS = "stm"


class Kaldi(CorpusBuilder):
    CORPUS = "kaldi"


class SpeechBrain(CorpusBuilder):
    CORPUS = "speechbrain"


class Nemo(CorpusBuilder):
    CORPUS = "nemo"


class AudioFolder(CorpusBuilder):
    CORPUS = "audiofolder"


class Conll(CorpusBuilder):
    CORPUS = "conll"
