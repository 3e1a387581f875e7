import copy
import itertools
import os
import resource
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
import torch
from safetensors.torch import load_file
from torch.optim.optimizer import register_optimizer_step_pre_hook

import hf_slu
from folders import ROOT
from hf_slu import SLUError
from running import on_two_threads
from tones import TINY, read_rows, write_corpus, write_rows

SCRIPTS = ROOT / "training_scripts"
RECIPE = {"checkpoint_seconds": 0, "stages": [{"labels": "words"}, {"add_layers": 1}]}
UPDATES = 8  # Two stages of two epochs of two batches.


class Stopped(BaseException):
    pass


@pytest.fixture(scope="module", autouse=True)
def two_threads():
    """So that the halves of a batch train side by side."""
    with on_two_threads():
        yield


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"), train=16, validation=22)


def train(corpus, output, *overrides):
    return hf_slu.train(RECIPE, data=corpus, output=output, overrides=[*TINY, *overrides])


class Training(NamedTuple):
    folder: Path
    stages: list
    updates: list


def watched(corpus, output):
    """Train, and keep each update's learning rate, gradient and optimizer state."""
    updates = []

    def record(optimizer, *_):
        group = optimizer.param_groups[0]
        states = [optimizer.state.get(parameter, {}) for parameter in group["params"]]
        updates.append(
            copy.deepcopy([group["lr"], [parameter.grad for parameter in group["params"]], states])
        )

    with register_optimizer_step_pre_hook(record):
        return Training(output, train(corpus, output), updates)


@pytest.fixture(scope="module")
def unbroken(corpus, tmp_path_factory):
    return watched(corpus, tmp_path_factory.mktemp("unbroken"))


def assert_resumes(corpus, output, unbroken, updates_done):
    resumed = watched(corpus, output)
    assert resumed.stages == unbroken.stages and len(unbroken.updates) == UPDATES
    torch.testing.assert_close(resumed.updates, unbroken.updates[updates_done:], rtol=0, atol=0)
    saved = [load_file(folder / "model.safetensors") for folder in (output, unbroken.folder)]
    torch.testing.assert_close(*saved, rtol=0, atol=0)
    assert {path.name for path in output.rglob("*")} == {path.name for path in unbroken.folder.rglob("*")}


@contextmanager
def at_update(number, action):
    updates = itertools.count()
    with register_optimizer_step_pre_hook(lambda *_: action() if next(updates) == number else None):
        yield


def stop():
    raise Stopped


@pytest.mark.parametrize("done", [0, 3, 4, 7])
def test_a_stopped_run_ends_as_an_unbroken_one(corpus, unbroken, tmp_path, done):
    with at_update(done, stop), pytest.raises(Stopped):
        train(corpus, tmp_path)
    assert_resumes(corpus, tmp_path, unbroken, done)
    assert_resumes(corpus, tmp_path, unbroken, UPDATES)


def test_a_run_killed_while_saving_ends_as_an_unbroken_one(corpus, unbroken, tmp_path):
    code = f"""
import os, signal, torch, hf_slu
save, saves = torch.save, iter(range(99))
def dying(state, stream):
    save(state, stream)
    if next(saves) == 5:
        stream.truncate(100)
        os.kill(os.getpid(), signal.SIGKILL)
torch.save = dying
hf_slu.train({RECIPE}, data={str(corpus)!r}, output={str(tmp_path)!r}, overrides={TINY})
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    assert_resumes(corpus, tmp_path, unbroken, 5)


def test_a_full_disk_leaves_the_last_checkpoint_whole(corpus, unbroken, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        with (
            at_update(2, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))),
            pytest.raises(SLUError, match=r"cannot write .* the same command resumes"),
        ):
            train(corpus, tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert_resumes(corpus, tmp_path, unbroken, 2)


def test_another_recipe_or_other_data_never_overwrites_a_run(corpus, unbroken, small_corpus):
    with pytest.raises(SLUError, match=r"another stages\.1\.epochs"):
        train(corpus, unbroken.folder, "stages.1.epochs=3")
    with pytest.raises(SLUError, match=r"another stages\.0\.data"):
        train(small_corpus, unbroken.folder)
    with pytest.raises(SLUError, match="not empty"):
        train(corpus, small_corpus)


def test_a_run_is_not_resumed_on_another_schedule(corpus, tmp_path, monkeypatch):
    with at_update(1, stop), pytest.raises(Stopped):
        hf_slu.train(RECIPE, data=corpus, output=tmp_path)
    monkeypatch.setattr("hf_slu.training.sizing._MAX_EPOCHS", 20)  # As another device would choose.
    with pytest.raises(SLUError, match=r"began with another stages\.0\.epochs"):
        hf_slu.train(RECIPE, data=corpus, output=tmp_path)


def test_two_runs_cannot_share_a_folder(corpus, tmp_path):
    with (
        at_update(1, lambda: train(corpus, tmp_path)),
        pytest.raises(SLUError, match="another run is writing"),
    ):
        train(corpus, tmp_path)


TWO_PROCESSES = """
import os, sys, torch, hf_slu
from torch.optim.optimizer import register_optimizer_step_post_hook

corpus, model, folder, recipe, overrides = *sys.argv[1:4], *map(eval, sys.argv[4:])

def record(optimizer, *_):
    group = optimizer.param_groups[0]
    torch.save([group["lr"], *(p.data for p in group["params"])], f"{folder}/replica-{os.environ['RANK']}")

register_optimizer_step_post_hook(record)
hf_slu.train(recipe, data=corpus, output=f"{folder}/model", overrides=overrides)
hf_slu.predict(model, f"{folder}/rows.jsonl", f"{folder}/predictions.jsonl")
"""


def test_two_processes_share_the_work_of_one(corpus, unbroken, tone_model, tmp_path):
    rows = [row | {"audio": str(corpus / row["audio"])} for row in read_rows(corpus / "validation.jsonl")[:7]]
    write_rows(tmp_path / "rows.jsonl", rows)
    (tmp_path / "script.py").write_text(TWO_PROCESSES)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--main_process_port", str(port)]
    launch += ["--config_file", SCRIPTS / "accelerate" / "two_cpu_processes.yaml", tmp_path / "script.py"]
    done = subprocess.run(
        [*launch, corpus, tone_model, tmp_path, repr(RECIPE), repr([*TINY, "stages.1.accumulation=2"])],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr

    replicas = [torch.load(tmp_path / f"replica-{rank}") for rank in (0, 1)]
    torch.testing.assert_close(*replicas, rtol=0, atol=0)
    assert replicas[0][0] == pytest.approx(3e-3 / (0.6 * 4))  # The schedule's last step before zero.
    stages = train(corpus, tmp_path / "model", "stages.1.accumulation=2")
    assert [stage["updates"] for stage in stages] == [stage["updates"] for stage in unbroken.stages]
    assert [stage["validation_utterances"] for stage in stages] == [22, 22]
    predictions = read_rows(tmp_path / "predictions.jsonl")
    assert [(row["id"], row["text"]) for row in predictions] == [(row["id"], row["text"]) for row in rows]
