"""The dataset card of a prepared corpus, whose header tells `load_dataset` the splits."""

from collections.abc import Mapping

import yaml

from hf_slu.corpora.catalog import Corpus
from hf_slu.corpora.conversion.summary import SplitSummary
from hf_slu.corpora.prepared import FORMAT_VERSION, NOTES_FILE, shard_pattern

_CARD = """\
---
{header}---

# {corpus.title}

Converted by `hf-slu prepare {corpus.name}`, in format version {version}. The licence of the source applies.
`text` holds words and `<label> concepts </label>`; `audio`, where there is some, holds mono FLAC bytes.

{figures}

## Skipped and repaired

`{notes_file}` gives the file and line of each.

{notes}
"""


def dataset_card(corpus: Corpus, summaries: Mapping[str, SplitSummary], fingerprint: str) -> str:
    files = [{"split": name, "path": shard_pattern(name)} for name in summaries if summaries[name].utterances]
    # `datasets` keys its cache on this header, so the header must change with the content.
    config = {"config_name": "default", "description": f"Content {fingerprint}", "data_files": files}
    header = {"pretty_name": corpus.title, "tags": ["hf_slu"], "configs": [config]}
    figures = [{"split": name, **summary.figures()} for name, summary in summaries.items()]
    notes = [
        {"split": name, "action": action, "reason": reason, "count": count}
        for name, summary in summaries.items()
        for action, counts in summary.note_counts().items()
        for reason, count in counts.items()
    ]
    return _CARD.format(
        header=yaml.safe_dump(header, sort_keys=False, allow_unicode=True),
        corpus=corpus,
        version=FORMAT_VERSION,
        figures=_table(figures),
        notes_file=NOTES_FILE,
        notes=_table(notes) if notes else "There are none.",
    )


def _table(rows: list[dict[str, object]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *([*map(str, row.values())] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
