"""The 5 × 800 network's training speed, against the usual packed bLSTM, on the GPU if there is one.

Both start from the same weights and see the same batches through the real loop, data loading included.

    python benchmarks/training_speed.py DATA
"""

import argparse
import copy
import tempfile
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import torch
from accelerate import Accelerator
from peers.packed import PackedLayer
from torch import nn

from hf_slu import SLUForCTC
from hf_slu.corpora.data import load_training_data
from hf_slu.model.loading import SpeechModel
from hf_slu.training.corpus import Rows
from hf_slu.training.loop import Trainer
from hf_slu.training.plan import make_plan
from hf_slu.training.recipe_file import read_recipe


class UsualTrainer(Trainer):
    def _can_use_lanes(self) -> bool:
        return False

    def _can_replay(self) -> bool:
        return False


def measure(name: str, trainer: Trainer, warm_up: int, updates: int) -> float:
    """Print and give the seconds of audio trained on in a second."""
    stream = trainer.losses()
    losses = list(islice(stream, warm_up))
    started = time.perf_counter()
    losses += islice(stream, updates)
    elapsed = time.perf_counter() - started
    stream.close()
    parts = (part for update in range(warm_up, warm_up + updates) for part in trainer.updates[update])
    speed = sum(int(part.inputs.attention_mask.sum()) for part in parts) / 100 / elapsed
    curve = " ".join(f"{loss:.3f}" for loss in losses[:: max(len(losses) // 8, 1)])
    print(f"{name:8} {speed:8.1f} s of audio a second; losses {curve}", flush=True)
    return speed


def main() -> None:
    on_gpu = torch.cuda.is_available()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--warm-up", type=int, default=150 if on_gpu else 1)
    parser.add_argument("--updates", type=int, default=200 if on_gpu else 3)
    arguments = parser.parse_args()

    accelerator = Accelerator(mixed_precision="fp16" if on_gpu else "no")
    stage = {"batch_size": arguments.batch_size, "epochs": 100}
    recipe = read_recipe({"data": arguments.data, "network": {"size": "thesis"}, "stages": [stage]})
    rows = {arguments.data: Rows.checked(*load_training_data(arguments.data))}
    with tempfile.TemporaryDirectory() as cache:
        (plan,) = make_plan(recipe, rows, Path(cache), not on_gpu, processes=1).stages
        examples = [example for example in plan.examples(plan.train) if example.is_trainable]
        torch.manual_seed(0)
        ours = SpeechModel(SLUForCTC(plan.config), plan.tokenizer, plan.feature_extractor)
        usual = replace(ours, network=copy.deepcopy(ours.network))
        usual.network.layers = nn.ModuleList(map(PackedLayer, usual.network.layers))
        speeds = [
            measure(
                name,
                kind(name, model, examples, plan.schedule, accelerator),
                arguments.warm_up,
                arguments.updates,
            )
            for name, kind, model in (("hf_slu", Trainer, ours), ("packed", UsualTrainer, usual))
        ]
    print(f"hf_slu is {speeds[0] / speeds[1]:.2f} times as fast on {accelerator.device}")


if __name__ == "__main__":
    main()
