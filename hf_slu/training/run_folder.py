"""The output folder: the finished model, and under `training/` what lets the same command resume."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hf_slu.errors import SLUError
from hf_slu.files import PathLike, atomic_path
from hf_slu.model_folder import CONFIG_FILE


class RunFolder:
    def __init__(self, output: PathLike) -> None:
        self.output = Path(output).absolute()
        self.work = self.output / "training"
        self.cache = self.work / "cache"
        self._identity = self.work / "run.json"
        self._result = self.work / "result.json"

    def stage(self, name: str) -> Path:
        """A stage's model folder, which exists only once the stage is finished."""
        return self.work / name

    def checkpoint(self, name: str) -> Path:
        return self.work / f"{name}.checkpoint"

    def check(self, identity: Mapping[str, Any]) -> None:
        """Refuse a folder that holds anything but a run of this same recipe on this same data."""
        if self._identity.exists():
            started = json.loads(self._identity.read_bytes())
            changed = next(_differences(started, identity), None)
            if changed and self._has_trained():
                raise SLUError(
                    f"{self.output} holds a run with another {changed}; choose another output folder"
                )
        elif self.output.exists() and (self.output.is_file() or self._holds_other_files()):
            raise SLUError(
                f"{self.output} is not empty and holds no run to resume; choose another output folder"
            )

    @contextmanager
    def claim(self, identity: Mapping[str, Any]) -> Iterator[None]:
        """Hold the folder for one run. If it fails before anything is trained, nothing is left behind."""
        self.work.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.work / "lock").acquire(blocking=False)
        except Timeout:
            raise SLUError(f"another run is writing to {self.output}") from None
        with lock:
            for draft in self.work.glob(".*"):  # Left by a run that was killed while it saved.
                shutil.rmtree(draft, ignore_errors=True)
            if not self._identity.exists() or json.loads(self._identity.read_bytes()) != identity:
                shutil.rmtree(self.cache, ignore_errors=True)
                _write_json(self._identity, identity)
            try:
                yield
            except SLUError:
                if not self._has_trained():
                    shutil.rmtree(self.work)
                raise

    def check_sizes(self, stages: list[dict[str, Any]]) -> None:
        """Refuse to go on where the device would choose another network or schedule than at the start."""
        path = self.work / "sizes.json"
        if path.exists() and self._has_trained():
            for changed in _differences({"stages": json.loads(path.read_bytes())}, {"stages": stages}):
                raise SLUError(
                    f"{self.output} began with another {changed}; resume it on the same kind of device"
                )
        _write_json(path, stages)

    def result(self) -> list[dict[str, Any]] | None:
        """Give the stages' summaries, if the run is finished."""
        finished = self._result.exists() and (self.output / CONFIG_FILE).exists()
        return json.loads(self._result.read_bytes()) if finished else None

    def finish(self, last_stage: str, result: list[dict[str, Any]]) -> None:
        """Put the last stage's model in the output folder, its config last, since that makes it a model."""
        files = sorted(self.stage(last_stage).iterdir(), key=lambda file: file.name == CONFIG_FILE)
        for file in files:
            copy = shutil.copytree if file.is_dir() else shutil.copyfile
            with atomic_path(self.output / file.name) as draft:
                copy(file, draft)
                if file.is_dir():  # A folder cannot be renamed over one that has content.
                    shutil.rmtree(self.output / file.name, ignore_errors=True)
        _write_json(self._result, result)
        self.tidy(last_stage)

    def tidy(self, last_stage: str) -> None:
        """Remove what a finished run no longer needs, also if it was killed while doing so."""
        drafts = [draft for file in self.output.iterdir() for draft in self.output.glob(f".{file.name}.*")]
        for spent in (self.cache, self.stage(last_stage), *drafts):
            shutil.rmtree(spent, ignore_errors=True)
        for checkpoint in self.work.glob("*.checkpoint"):
            checkpoint.unlink(missing_ok=True)

    def _has_trained(self) -> bool:
        return any(self.work.glob("*.checkpoint")) or any(self.output.glob("**/model*.safetensors"))

    def _holds_other_files(self) -> bool:
        """A run that was killed at its very start leaves only a lock and drafts."""
        ours = {self.work, self.work / "lock", *self.work.glob(".run.json.*")}
        return not ours.issuperset([*self.output.iterdir(), *self.work.glob("*")])


def _write_json(path: Path, content: Any) -> None:
    with atomic_path(path) as draft:
        draft.write_text(json.dumps(content, indent=2))


def _differences(old: Any, new: Any, place: str = "") -> Iterator[str]:
    if isinstance(old, list) and isinstance(new, list):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{place}.{key}".lstrip("."))
    elif old != new:
        yield place
