"""Sending a model's files to the Hub in one commit, to a private repository unless asked otherwise."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo, CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HfHubHTTPError, HTTPError, LocalTokenNotFoundError

from hf_slu.cards import Scores, card_files
from hf_slu.errors import SLUError, located
from hf_slu.files import PathLike
from hf_slu.model_folder import (
    COMPANIONS,
    CONFIG_FILE,
    LICENCE_FILES,
    SPEECH,
    has_weights,
    is_model_file,
    model_files,
    read_config,
)

logger = logging.getLogger(__name__)

_PUSH_OPTIONS = (
    *("repo_id", "private", "token", "revision", "tags"),
    *("commit_message", "commit_description", "create_pr"),
)


@dataclass(frozen=True)
class Upload:
    """Files by their names in the repository. `parts` is `None` for less than a model: a tokenizer, say."""

    repo_id: str
    private: bool
    files: Mapping[str, Path | bytes]
    parts: Sequence[str] | None = None
    holds_phrases: bool = False
    card: Callable[[str], Mapping[str, bytes]] | None = None

    @classmethod
    def of_model(
        cls,
        folder: Path,
        repo_id: str,
        private: bool,
        scores: Sequence[Scores] = (),
        tags: Sequence[str] = (),
    ) -> "Upload":
        """Take a folder's own files, with a card that is up to date and names the repository."""
        config = read_config(folder)
        with located(folder):
            names = model_files(folder, config["parts"])
        card = partial(card_files, folder, scores, tags=tags)
        holds_phrases = bool(config["parts"]) or config["model_type"] != SPEECH
        files: dict[str, Path | bytes] = {name: folder / name for name in names}
        files |= card(repo_id)
        return cls(repo_id, private, files, config["parts"], holds_phrases, card)

    @property
    def sizes(self) -> dict[str, int]:
        return {name: len(f) if isinstance(f, bytes) else f.stat().st_size for name, f in self.files.items()}

    def announce(self) -> None:
        lines = [f"For the {'private' if self.private else 'PUBLIC'} repository {self.repo_id}:"]
        lines += [f"{size:>15,} bytes  {name}" for name, size in self.sizes.items()]
        if self.holds_phrases:
            lines.append("These files hold phrases of the training text, which may be licensed or personal.")
        logger.warning("%s", "\n".join(lines))

    def send(
        self,
        token: str | bool | None = None,
        revision: str | None = None,
        commit_message: str | None = None,
        **commit_options: Any,
    ) -> CommitInfo:
        """`upload_folder` may make several commits, so that a break would leave half a model."""
        api = HfApi(token=token, library_name="hf_slu")
        with located(self.repo_id), _hub_errors():
            repo_id = self.repo_id if "/" in self.repo_id else f"{api.whoami()['name']}/{self.repo_id}"
            present = self._open_repository(api, repo_id)
            if revision:
                if not (revision.startswith("refs/pr/") or commit_options.get("create_pr")):
                    api.create_branch(repo_id, branch=revision, exist_ok=True)
                present = api.list_repo_files(repo_id, revision=revision)
            outdated = self._outdated(present, partial(api.hf_hub_download, repo_id, revision=revision))
            operations: list[Any] = [CommitOperationDelete(name) for name in outdated]
            operations += [CommitOperationAdd(name, file) for name, file in self._named(repo_id).items()]
            message = commit_message or "Publish with hf_slu"
            return api.create_commit(
                repo_id, operations, commit_message=message, revision=revision, **commit_options
            )

    def _named(self, repo_id: str) -> Mapping[str, Path | bytes]:
        """The card's example needs the owner's name, which may be known only once the Hub has answered."""
        return self.files if self.card is None else {**self.files, **self.card(repo_id)}

    def _open_repository(self, api: HfApi, repo_id: str) -> list[str]:
        """Create the repository, or check who can read it. Give the names of its files."""
        try:
            info = api.model_info(repo_id)
        except HfHubHTTPError as error:
            if error.response.status_code not in (401, 404):  # Either may mean that there is none.
                raise
            api.create_repo(repo_id, private=self.private, exist_ok=True)
            return []
        if self.private and info.private is False:
            raise SLUError("this repository is public; to publish there, say so: --public, or private=False")
        if info.private and not self.private:
            logger.warning("%s stays private: to show it, with its history, change its settings.", repo_id)
        return [file.rfilename for file in info.siblings or ()]

    def _outdated(self, present: Sequence[str], download: Callable[[str], Any]) -> list[str]:
        """Name what is left of an earlier model, whose weights and parts would mix with these."""
        if self.parts is None:
            return []
        parts = [*self.parts]
        kept = {*self.files, *LICENCE_FILES}
        if CONFIG_FILE in present:
            with suppress(SLUError):  # It may be any model's.
                parts += read_config(Path(download(CONFIG_FILE)).parent)["parts"]
        if "tokenizer_config.json" not in self.files:  # The processor is pushed apart.
            kept.update(COMPANIONS)
        return [name for name in present if name not in kept and is_model_file(name, parts)]


@contextmanager
def _hub_errors() -> Iterator[None]:
    log_in = "run `hf auth login` with a token that may write there, or set HF_TOKEN"
    try:
        yield
    except SLUError:
        raise
    except LocalTokenNotFoundError:
        raise SLUError(f"there is no token; {log_in}") from None
    except (HTTPError, OSError, RuntimeError, ValueError) as error:
        status = error.response.status_code if isinstance(error, HfHubHTTPError) else None
        cause = " ".join(str(getattr(error, "server_message", None) or error).split())
        if status in (401, 403):
            raise SLUError(f"the Hub refused the token ({status}: {cause}); {log_in}") from error
        if isinstance(error, ValueError):
            raise SLUError(f"cannot be published: {cause}") from error
        raise SLUError(f"the upload failed ({cause}); nothing is left half done, so try again") from error


class Publishable:
    """Gives a Transformers class a `push_to_hub` that is private by default and sends a model whole."""

    def save_pretrained(self, save_directory: PathLike, *, push_to_hub: bool = False, **kwargs: Any) -> Any:
        """Transformers' own `push_to_hub=True` would make a public repository."""
        saving = {name: value for name, value in kwargs.items() if name not in _PUSH_OPTIONS}
        saved = super().save_pretrained(save_directory, **saving)  # type: ignore[misc]
        if push_to_hub:
            self.push_saved(save_directory, kwargs)
        return saved

    def push_saved(self, folder: PathLike, options: Mapping[str, Any]) -> None:
        """Push with the options of `save_pretrained`, where the folder's name is the default id."""
        pushing = {name: options[name] for name in _PUSH_OPTIONS if name in options}
        self.push_to_hub(pushing.pop("repo_id", None) or Path(folder).resolve().name, **pushing)

    def push_to_hub(
        self,
        repo_id: str,
        *,
        private: bool | None = None,
        tags: str | Sequence[str] | None = None,
        max_shard_size: int | str = "50GB",
        **options: Any,
    ) -> CommitInfo:
        """Upload what `save_pretrained` writes. Options are as in Transformers, but for `private`."""
        is_private = private is not False
        tags = [tags] if isinstance(tags, str) else tags or ()
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            self.save_pretrained(folder, max_shard_size=max_shard_size)
            if has_weights(folder):
                upload = Upload.of_model(folder, repo_id, is_private, tags=tags)
            else:
                upload = Upload(
                    repo_id, is_private, {name: folder / name for name in model_files(folder, ())}
                )
            upload.announce()
            return upload.send(**options)
