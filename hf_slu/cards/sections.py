"""The generated sections of a card's text, which are told from what a user wrote around or inside them."""

import hashlib
import logging
import re
from collections.abc import Mapping
from importlib.resources import files

import jinja2

from hf_slu.cards.facts import Facts
from hf_slu.scoring.figures import FIGURES

logger = logging.getLogger(__name__)

_SECTION = re.compile(r"^<!-- hf_slu: (\w+) (\w+) -->\n(.*?)^<!-- hf_slu: end -->$", re.MULTILINE | re.DOTALL)


def render_sections(facts: Facts, model: str | None) -> dict[str, str]:
    """Give the text of each block of the template. `model` is the id under which it is published."""
    environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"code": _code, "figure": _figure}
    template = environment.from_string(files(__package__).joinpath("card.md.jinja").read_text("utf-8"))
    context = template.new_context({"facts": facts, "model": model, "figures": FIGURES})
    return {name: "".join(block(context)).strip() + "\n" for name, block in template.blocks.items()}


def merge_sections(text: str, sections: Mapping[str, str]) -> str:
    """Renew the sections of `text` that nobody has edited or removed. A text with none gets them all."""

    def renewed(found: re.Match[str]) -> str:
        name, digest, body = found.groups()
        if name in sections and digest == _digest(body):
            return _marked(name, sections[name])
        if name in sections and digest != _digest(sections[name]):
            logger.warning("The card's section %r was edited, so it is kept, and is now out of date.", name)
        return found[0]

    if _SECTION.search(text):
        return _SECTION.sub(renewed, text)
    return "\n\n".join([text.rstrip(), *(_marked(name, body) for name, body in sections.items())]) + "\n"


def _marked(name: str, body: str) -> str:
    return f"<!-- hf_slu: {name} {_digest(body)} -->\n{body}<!-- hf_slu: end -->"


def _digest(body: str) -> str:
    return hashlib.sha256(" ".join(body.split()).encode()).hexdigest()[:8]


def _code(name: object) -> str:
    """Keep a user's name for something from being read as Markdown or HTML, in a table too."""
    return "`" + re.sub(r"[\s`|]+", " ", str(name)) + "`"


def _figure(value: float | None, name: str = "wer") -> str:
    return FIGURES[name].written(value, digits=1)
