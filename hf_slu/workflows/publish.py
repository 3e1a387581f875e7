"""`publish`: a model folder, and nothing else that lies in it, to the Hub."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id

from hf_slu.cards import Scores, refresh_card
from hf_slu.errors import SLUError, located
from hf_slu.files import PathLike
from hf_slu.model_folder import SPEECH, has_weights, read_config
from hf_slu.publishing import Upload

logger = logging.getLogger(__name__)

_SPEECH_FILES = (
    ("vocab.json",),
    ("tokenizer_config.json",),
    ("preprocessor_config.json", "processor_config.json"),
)


def publish(
    model: PathLike,
    repo_id: str,
    *,
    private: bool | None = True,
    revision: str | None = None,
    token: str | None = None,
    commit_message: str | None = None,
    scores: Mapping[str, Mapping[str, Any]] | None = None,
    dry_run: bool = False,
    confirm: Callable[[], bool] = lambda: True,
) -> dict[str, Any]:
    """List a folder's files, upload them in one commit, and say where they are.

    Args:
        revision: A branch, which is made if need be.
        token: By default, that of `hf auth login` or `HF_TOKEN`.
        scores: For the name of some data, what `score` gave on its test split. They join the folder's card.
        dry_run: Only list the files.
        confirm: Called after the list is shown; nothing is sent unless it says so.
    """
    try:
        validate_repo_id(repo_id)
    except HFValidationError as error:
        raise SLUError(f"{repo_id!r} cannot name a repository: {error}") from None
    folder = Path(model)
    results = [Scores(name, "test", each) for name, each in (scores or {}).items()]
    for each in results:
        if not each.headlines():
            raise SLUError(f"the scores of {each.data!r} hold no figure; give what `score --json` prints")
    _check_complete(folder)
    upload = Upload.of_model(folder, repo_id, private is not False, results)
    if others := _left_behind(folder, upload):
        logger.warning("Not part of the model, so not sent: %s", ", ".join(others))
    upload.announce()
    summary = {"repo_id": repo_id, "files": upload.sizes, "url": None, "revision": None}
    if dry_run or not confirm():
        return summary
    commit = upload.send(token, revision, commit_message)
    if results:
        refresh_card(folder, results)
    return summary | {"repo_id": commit.repo_url.repo_id, "url": str(commit.repo_url), "revision": commit.oid}


def _check_complete(folder: Path) -> None:
    if read_config(folder)["model_type"] != SPEECH:
        return
    with located(folder):
        if not has_weights(folder):
            raise SLUError("the model's weights are missing")
        for names in _SPEECH_FILES:
            if not any((folder / name).is_file() for name in names):
                raise SLUError(f"the model's {names[0]} is missing")


def _left_behind(folder: Path, upload: Upload) -> list[str]:
    subfolders = {parent for name in upload.files for parent in Path(name).parents}
    entries = {entry.relative_to(folder) for each in subfolders for entry in (folder / each).iterdir()}
    return sorted({entry.as_posix() for entry in entries - subfolders} - {*upload.files})
