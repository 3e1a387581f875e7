"""Completing a trained network's folder with the parts that are fitted from the same data."""

from pathlib import Path

from hf_slu.model.configuration import SLUConfig
from hf_slu.text.values import ValueTable
from hf_slu.training.plan import StagePlan


def fit_parts(folder: Path, plan: StagePlan) -> None:
    """`folder` is a draft that holds the last stage's network; nobody reads it until this returns."""
    config = SLUConfig.from_pretrained(folder)
    values = ValueTable.fit(example.text for example in plan.examples(plan.train))
    if values.values:
        (folder / "values").mkdir()
        values.save(folder / "values")
        config.parts = [*config.parts, "values"]
    config.save_pretrained(folder)
