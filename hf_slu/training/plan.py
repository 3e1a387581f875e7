"""A recipe made definite: each stage's data, network and schedule, checked before any of them trains."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from hf_slu.errors import SLUError, located
from hf_slu.model.configuration import SLUConfig
from hf_slu.model.feature_extraction import SLUFeatureExtractor
from hf_slu.model.loading import Encoder, SpeechModel, is_ours
from hf_slu.model.network import SLUForCTC
from hf_slu.model.recognisers import load_recogniser
from hf_slu.model.tokenization import SLUTokenizer
from hf_slu.model.utterance_vectors import utterance_vector
from hf_slu.text.tagged import TaggedText
from hf_slu.training.batches import Schedule
from hf_slu.training.corpus import Corpus, Rows, Split
from hf_slu.training.examples import Example, check_validation, make_examples, report_untrainable, target_text
from hf_slu.training.recipe import Recipe, Stage
from hf_slu.training.sizing import HOUR, WIDE_BAND_RATE, continue_network, design_network, design_schedule


@dataclass(frozen=True)
class StagePlan:
    name: str
    settings: Stage
    config: SLUConfig
    tokenizer: SLUTokenizer
    feature_extractor: SLUFeatureExtractor
    train: Sequence[Split]
    validation: Sequence[Split]
    schedule: Schedule
    language: str | None

    @property
    def has_frozen_encoder(self) -> bool:
        return self.config.encoder_config is not None and self.settings.freeze_encoder

    def examples(self, splits: Sequence[Split]) -> list[Example]:
        return list(make_examples(splits, self.config, self.language))

    @cached_property
    def summary(self) -> dict[str, Any]:
        with torch.device("meta"):
            network = SLUForCTC(copy.deepcopy(self.config))
        frozen = network.front_end.parameters() if self.has_frozen_encoder else ()
        return {
            "stage": self.name,
            "utterances": sum(len(split.clips) for split in self.train),
            "hours": round(sum(split.seconds for split in self.train) / HOUR, 3),
            "labels": self.tokenizer.labels,
            "star": self.settings.star,
            "layers": self.config.num_hidden_layers,
            "parameters": network.num_parameters(),
            "trained_parameters": network.num_parameters() - sum(parameter.numel() for parameter in frozen),
            "epochs": self.schedule.epochs,
            "batch_size": self.schedule.batch_size,
        }


@dataclass(frozen=True)
class Plan:
    """`starts` holds the saved models that stages name in `init`."""

    recipe: Recipe
    stages: Sequence[StagePlan]
    encoder: Encoder | None
    starts: Mapping[str, SpeechModel]


def make_plan(
    recipe: Recipe, rows: Mapping[str, Rows], cache: Path | None, on_cpu: bool, processes: int
) -> Plan:
    """Load what the recipe names and decode its audio into `cache`. With no cache, audio is only checked."""
    network = recipe.network
    encoder = Encoder.load(network.encoder, network.encoder_layers) if network.encoder else None
    starts = {stage.init: _load_start(stage.init) for stage in recipe.stages if stage.init}
    rates = [source.feature_extractor.sampling_rate for source in (encoder, *starts.values()) if source]
    highest_rate = max([network.sampling_rate or WIDE_BAND_RATE, *rates])
    corpora = {
        name: Corpus.decode(f"corpus-{number}", rows[name], highest_rate, cache)
        for number, name in enumerate(rows)
    }
    stages = list(_plan_stages(recipe, corpora, encoder, starts, on_cpu, processes))
    return Plan(recipe, stages, encoder, starts)


def _load_start(name: str) -> SpeechModel:
    return SpeechModel.load(name) if is_ours(name) else load_recogniser(name, language=None)


def _plan_stages(
    recipe: Recipe,
    corpora: Mapping[str, Corpus],
    encoder: Encoder | None,
    starts: Mapping[str, SpeechModel],
    on_cpu: bool,
    processes: int,
) -> Iterator[StagePlan]:
    splits = [corpus.train for corpus in corpora.values()]
    rate = int(max(clip.rate for split in splits for clip in split.clips))
    config, extractor = design_network(recipe.network, encoder, _speech_seconds(splits), rate, on_cpu)
    for number, stage in enumerate(recipe.stages, 1):
        name = f"{number}-{stage.name}" if stage.name else f"stage-{number}"
        if stage.init:
            start = starts[stage.init]
            config = continue_network(start.network.config, stage)
            extractor = start.feature_extractor
        train = [corpora[data].train for data in recipe.data_of(stage)]
        validation = [corpora[data].validation for data in stage.validation or recipe.data_of(stage)]
        with located(name):
            config, tokenizer = _configure(config, stage, train, recipe.language)
            seed = (recipe.seed, number)
            schedule = design_schedule(stage, config, _speech_seconds(train), on_cpu, processes, seed)
            plan = StagePlan(
                name, stage, config, tokenizer, extractor, train, validation, schedule, recipe.language
            )
            report_untrainable(plan.examples(train), name)
            check_validation(plan.examples(validation))
        yield plan


def _speech_seconds(splits: Sequence[Split]) -> float:
    return sum(clip.speech[1] - clip.speech[0] for split in splits for clip in split.clips)


def _configure(
    previous: SLUConfig, stage: Stage, train: Sequence[Split], language: str | None
) -> tuple[SLUConfig, SLUTokenizer]:
    utterances = [utterance for split in train for utterance in split.utterances]
    transform = stage.transform
    texts = [target_text(utterance, transform, language) for utterance in utterances]
    if not any(text.words for text in texts):
        raise SLUError("the training text has no word")
    languages = {language or utterance.language for utterance in utterances}
    tokenizer = SLUTokenizer.from_texts(texts, languages.pop() if len(languages) == 1 else None)
    if not tokenizer.labels and (stage.labels not in ("full", "words") or stage.rename or stage.star):
        raise SLUError("the label transform leaves no concept in the training text")

    config = copy.deepcopy(previous)
    config.name_or_path, config.parts = "", ()
    config.vocab_size = tokenizer.vocab_size
    config.pad_token_id = tokenizer.pad_token_id
    config.label_transform = asdict(transform)
    config.max_depth = max(map(_depth, texts)) or 1
    config.num_hidden_layers += stage.add_layers
    if stage.add_layers and stage.head == "carry" and not previous.num_hidden_layers:
        raise SLUError("the head cannot be carried from the front end onto a first bLSTM layer")
    if stage.vector and stage.vector != config.vector_field:
        if config.vector_field:
            raise SLUError(f"the model already takes a vector from {config.vector_field}")
        config.vector_field = stage.vector
        with located(utterances[0].origin):
            config.vector_size = len(utterance_vector(utterances[0].extra, stage.vector))
    return config, tokenizer


def _depth(text: TaggedText) -> int:
    depths: list[int] = []
    for concept in text.concepts:
        depths.append(1 if concept.parent is None else depths[concept.parent] + 1)
    return max(depths, default=0)
