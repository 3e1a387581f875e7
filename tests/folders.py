"""The repository's root, and what tests do to folders."""

import json
from pathlib import Path

ROOT = Path(__file__).parents[1]


def files_of(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def change_json(file, **fields):
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))
