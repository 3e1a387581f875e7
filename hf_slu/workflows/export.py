"""`export`: an ONNX copy of a model folder, checked against the original."""

import copy
import logging
import random
from collections.abc import Sequence
from typing import Any

import torch

from hf_slu.cards import refresh_card
from hf_slu.corpora.data import Data, load_held_out
from hf_slu.errors import SLUError, first_line, located
from hf_slu.extras import needs_extra
from hf_slu.files import PathLike, new_folder
from hf_slu.inference.chunks import DEFAULT_CHUNK_SECONDS
from hf_slu.inference.hearing import DEFAULT_BATCH_SIZE
from hf_slu.inference.inputs import read_recording
from hf_slu.model.exported import GRAPH_FILE, WEIGHTS_FILE
from hf_slu.model.exported.comparison import Clip, Difference, logits_of, probe_sounds
from hf_slu.model.loading import SpeechModel
from hf_slu.model.network import SLUForCTC
from hf_slu.model.part_folders import copy_parts

logger = logging.getLogger(__name__)

_MOST_RECORDINGS = 16
# Errors of the logits. In int8, a sound wav2vec2 reaches 0.4 on synthetic sounds, where it is unsure.
_TOLERANCE = {"float32": 1e-3, "int8": 0.7}


def export(
    model: PathLike, output: PathLike, *, int8: bool = False, data: "Data | None" = None
) -> dict[str, Any]:
    """Write the copy, with all the model's fitted parts, and say how far it is from the original.

    Args:
        int8: Round the weights to 8 bits, which is faster and changes a few results.
        data: Compare on some of these recordings, in place of synthetic sounds.
    """
    with needs_extra("onnx", "export"):
        from hf_slu.model.exported.building import build_graph
        from hf_slu.model.exported.runtime import ExportedForCTC

    with new_folder(output) as folder:
        original = SpeechModel.load(model)
        network = original.network.float()
        config = copy.deepcopy(original.network.config)
        if config.exported:
            raise SLUError(f"{model} is already an ONNX copy; export the model that it was made from")
        probes = _probes(original)
        clips = probes if data is None else _recordings(original, data)

        def write(precision: str) -> SLUForCTC:
            logger.info("Writing and checking the %s graph.", precision)
            config.exported = precision
            config.dtype = torch.float32
            graph = build_graph(network, probes[0].features, int8=precision == "int8")
            graph.save(folder, {"parameters": str(network.num_parameters())})
            return ExportedForCTC(config, folder / GRAPH_FILE)

        with located(model):
            if int8:  # Rounding could hide a faulty graph, so it is checked in float first.
                _compare(network, write("float32"), probes)
            difference, in_batches = _compare(network, write("int8" if int8 else "float32"), clips)
        config.save_pretrained(folder)
        copy_parts(network.part_folders, folder, network.home)
        refresh_card(folder)
        size = sum((folder / name).stat().st_size for name in (GRAPH_FILE, WEIGHTS_FILE))
    if int8 and data is None:
        logger.info(
            "The copy passed its check. Synthetic sounds overstate what int8 changes; --data tries speech."
        )
    return {
        "precision": config.exported,
        "megabytes": round(size / 1e6, 1),
        "compared_on": "synthetic sounds" if data is None else f"{len(clips)} recordings",
        "max_difference": difference.largest,
        "changed_frames": difference.changed_frames,
        "relative_error": difference.relative_error,
        "max_batch_difference": in_batches.largest,
    }


def _compare(
    original: SLUForCTC, exported: SLUForCTC, clips: Sequence[Clip]
) -> tuple[Difference, Difference]:
    """Give the copy's difference from the original, and that which a batch makes to the copy."""
    try:
        alone = logits_of(exported, clips)
    except Exception as error:  # ONNX Runtime's errors share no other base class.
        raise SLUError(f"its copy fails on some lengths of clip: {first_line(error)}") from error
    difference = Difference.between(logits_of(original, clips), alone)
    precision = exported.config.exported
    if not difference.relative_error <= _TOLERANCE[precision]:
        raise SLUError(
            f"the logits of its {precision} copy differ from the original's by "
            f"{difference.relative_error:.1%}, so the copy was not kept"
        )
    return difference, Difference.between(alone, logits_of(exported, clips, DEFAULT_BATCH_SIZE))


def _probes(model: SpeechModel) -> list[Clip]:
    size = model.network.config.vector_size
    vector = torch.full((size,), size**-0.5) if size else None
    sounds = probe_sounds(model.network.config.sampling_rate)
    return [Clip(model.feature_extractor.extract(sound), vector) for sound in sounds]


def _recordings(model: SpeechModel, data: Data) -> list[Clip]:
    config = model.network.config
    rows = load_held_out(data, read_text=False)
    clips = []
    if not rows:
        raise SLUError("the data has no recording to check the copy on")
    for row in random.Random(0).sample(rows, min(len(rows), _MOST_RECORDINGS)):
        recording = read_recording(row, config, None, None)
        samples = recording.sides[0].samples[: round(DEFAULT_CHUNK_SECONDS * config.sampling_rate)]
        vector = None if recording.vector is None else torch.from_numpy(recording.vector)
        clips.append(Clip(model.feature_extractor.extract(samples), vector))
    return clips
