"""The validation error that chooses a stage's best weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object, send_to_device

from hf_slu.decoding.greedy import decode_greedily
from hf_slu.model.loading import SpeechModel
from hf_slu.scoring.error_rates import Edits
from hf_slu.text.tagged import TaggedText
from hf_slu.training.augmentation import clean_features
from hf_slu.training.batches import Inputs
from hf_slu.training.examples import Example
from hf_slu.training.sampling import whole

_BATCH_SIZE = 8


@dataclass(frozen=True)
class Validation:
    """Greedy error rates, `None` where the references have nothing to count."""

    utterances: int
    wer: float | None
    cer: float | None
    u_cver: float | None
    errors: int
    all_blank: bool

    def __str__(self) -> str:
        rates = {"WER": self.wer, "CER": self.cer, "u-CVER": self.u_cver}
        return ", ".join(f"{name} {rate:.1%}" for name, rate in rates.items() if rate is not None)


@torch.no_grad()
def validate(model: SpeechModel, examples: Sequence[Example], accelerator: Accelerator) -> Validation:
    """Score each example once, whatever the number of processes."""
    model.network.eval()
    by_length = sorted(examples, key=lambda example: example.clip.seconds)
    share = by_length[accelerator.process_index :: accelerator.num_processes]
    pairs: list[tuple[TaggedText, TaggedText]] = []
    for start in range(0, len(share), _BATCH_SIZE):
        batch = share[start : start + _BATCH_SIZE]
        pairs += zip((example.text for example in batch), _transcribe(model, batch), strict=True)
    pairs = gather_object(pairs)

    edits = Edits.between([said for said, _ in pairs], [heard for _, heard in pairs])
    return Validation(
        utterances=len(pairs),
        wer=None if model.network.config.transform.star else edits.words.rate,
        cer=edits.labels.rate,
        u_cver=edits.labelled_words.rate,
        errors=edits.total,
        all_blank=not any(hypothesis.words for _, hypothesis in pairs),
    )


def _transcribe(model: SpeechModel, examples: Sequence[Example]) -> list[TaggedText]:
    samples = [whole(example) for example in examples]
    inputs = Inputs.collate(samples, [clean_features(sample, model.feature_extractor) for sample in samples])
    output = model.network(**send_to_device(inputs._asdict(), model.network.device))
    return [
        decode_greedily(scores[:length], model.tokenizer.symbols, model.network.config.max_depth).text
        for scores, length in zip(
            output.logits.float().log_softmax(-1).cpu().numpy(), output.lengths, strict=True
        )
    ]
