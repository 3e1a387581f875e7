"""Writing a folder's card, and bringing it up to date."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import yaml
from huggingface_hub import ModelCard, ModelCardData

from hf_slu.cards.facts import Facts, Record, Scores
from hf_slu.cards.metadata import complete_metadata
from hf_slu.cards.sections import merge_sections, render_sections
from hf_slu.cards.sources import Base, public_name
from hf_slu.errors import SLUError
from hf_slu.files import PathLike, atomic_path
from hf_slu.model_folder import CARD_FILE, FACTS_FILE, SPEECH, TAGGER, THEMES

_TITLES = {
    SPEECH: "Spoken language understanding model",
    TAGGER: "Concept tagger",
    THEMES: "Theme classifier",
}
_NO_METADATA = "---\n{}\n---\n\n"


def write_card(
    folder: PathLike,
    command: str,
    *,
    base_model: PathLike | None = None,
    data: Iterable[object] = (),
    language: str | None = None,
    labels: Iterable[str] = (),
    intents: Iterable[str] = (),
    scores: Sequence[Scores] = (),
) -> None:
    """Give a new folder its card, once its other files are there.

    Args:
        command: The one that made the model, such as "train".
        base_model, data: As the user gave them. Of a path, the card keeps no more than the last name.
        language, labels, intents: For the text models. A speech model's files give their own.
    """
    base = Base.of(base_model) if base_model else None
    record = Record(command, base, list(map(public_name, data)), language, sorted(labels), sorted(intents))
    _save(Path(folder), _files(Path(folder), record, scores, ""))


def refresh_card(folder: PathLike, scores: Sequence[Scores] = ()) -> None:
    """Make the card agree with the folder again, and add `scores`. Results and a user's own text stay."""
    _save(Path(folder), card_files(Path(folder), scores))


def card_files(
    folder: Path, scores: Sequence[Scores] = (), repo_id: str | None = None, tags: Sequence[str] = ()
) -> dict[str, bytes]:
    """Give the content of the card and of its record, up to date, without writing them."""
    try:
        text = (folder / CARD_FILE).read_text("utf-8-sig") if (folder / CARD_FILE).exists() else ""
    except UnicodeError:
        raise SLUError(f"{folder / CARD_FILE}: save it in UTF-8, as the Hub requires") from None
    return _files(folder, Record.load(folder), scores, text, repo_id, tags)


def _files(
    folder: Path,
    record: Record,
    scores: Sequence[Scores],
    text: str,
    repo_id: str | None = None,
    tags: Sequence[str] = (),
) -> dict[str, bytes]:
    facts = Facts.read(folder, record)
    facts = replace(facts, record=record.with_scores(scores, facts.parts_digest))
    text = text.strip() or f"# {_TITLES[facts.config['model_type']]}"
    try:
        card = ModelCard(("" if text.startswith("---") else _NO_METADATA) + text + "\n")
        complete_metadata(cast(ModelCardData, card.data), facts, repo_id, tags)
    except (ValueError, TypeError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
        raise SLUError(f"{folder / CARD_FILE}: its YAML header cannot be read: {cause}") from None
    card.text = merge_sections(card.text, render_sections(facts, repo_id))
    return {FACTS_FILE: facts.record.to_json().encode(), CARD_FILE: str(card).encode()}


def _save(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        with atomic_path(folder / name) as draft:
            draft.write_bytes(content)
