"""The part of a report that needs the model, and so torch."""

from collections.abc import Sequence

from hf_slu.analysis.states import States, written_concepts
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError
from hf_slu.files import PathLike
from hf_slu.inference.pipeline import SLUPipeline
from hf_slu.workflows.fitting.trials import clean_trials, run_trials

MAX_SECONDS = 900
_TRIALS_AT_ONCE = 64  # The states of every frame and layer would not fit in memory for all.


def model_states(model: PathLike, references: Sequence[Utterance]) -> States:
    """Have the model hear a sample of the references."""
    rows = [row for row in references if row.audio and row.text is not None]
    if not rows:
        raise SLUError("--model needs references with both `audio` and `text`, and these have none")
    slu = SLUPipeline.from_pretrained(model)
    if not slu.labels:
        raise SLUError(
            f"{model} writes no concepts, so it has no states of concepts to show; leave --model out"
        )
    trials = clean_trials(slu, rows, MAX_SECONDS)
    layers = range(slu.model.config.num_hidden_layers + 1)
    concepts = []
    for start in range(0, len(trials), _TRIALS_AT_ONCE):
        concepts += written_concepts(run_trials(slu, trials[start : start + _TRIALS_AT_ONCE], layers))
    return States.of(concepts, len(trials))
