"""Replacing some of a model folder's parts, in place or in a copy."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from hf_slu.cards import refresh_card
from hf_slu.errors import SLUError
from hf_slu.files import PathLike, new_folder
from hf_slu.inference.parts import Parts
from hf_slu.model.loading import SpeechModel


@dataclass(frozen=True)
class Revision:
    """Nothing changes until `save`."""

    model: SpeechModel
    parts: Parts
    folder: Path
    is_copy: bool

    def save(self, parts: Parts) -> None:
        if self.is_copy:
            self.model.save(self.folder)
        parts.save(self.folder, self.model.network.config, already_saved=self.parts)
        refresh_card(self.folder)


def check_writable(model: PathLike, output: PathLike | None) -> None:
    if output is None and not Path(model).is_dir():
        raise SLUError(f"{model} is no folder on this machine; name a new one with --output")


@contextmanager
def revising(model: PathLike, output: PathLike | None, replaced: str | None = None) -> Iterator[Revision]:
    """The part that is being `replaced` need not be sound."""
    with new_folder(output) if output else nullcontext(Path(model)) as folder:
        speech = SpeechModel.load(model)
        folders = speech.network.part_folders
        config = speech.network.config
        try:
            parts = Parts.load(folders, speech.tokenizer, config)
        except SLUError:
            others = {name: each for name, each in folders.items() if name != replaced}
            parts = Parts.load(others, speech.tokenizer, config)
        yield Revision(speech, parts, folder, is_copy=bool(output))
