"""Reading a recipe from YAML, with `key=value` overrides."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from hf_slu.corpora.text_files import decode
from hf_slu.errors import SLUError, first_line, located, nearest
from hf_slu.files import PathLike
from hf_slu.training.recipe import Recipe

MAX_RECIPE_BYTES = 1_000_000
MAX_RECIPE_VALUES = 100_000


def read_recipe(
    source: PathLike | Mapping[str, Any] | None, overrides: Sequence[str] = (), **settings: Any
) -> Recipe:
    """Check a recipe. `settings` that are not `None` apply first; `__` in their names stands for a dot."""
    is_file = not (source is None or isinstance(source, Mapping))
    with located(source if is_file else "recipe"):
        written = _plain(_load(Path(source)) if is_file else source or {})  # type: ignore[arg-type]
        if isinstance(written, list):
            written = {"stages": written}
        if not isinstance(written, dict):
            raise SLUError("a recipe is a mapping with `stages`, or a list of stages")
        written.setdefault("stages", [{}])
        for name, value in settings.items():
            if value is not None:
                _assign(written, name.split("__"), value)
        for override in overrides:
            key, equals, text = override.partition("=")
            with located(override):
                if not equals:
                    raise SLUError("an override is written key=value, as in stages.0.epochs=5")
                _assign(written, key.strip().split("."), _plain(_parse(text)))
        try:
            return Recipe.model_validate(written)
        except ValidationError as error:
            raise SLUError(_describe(error.errors()[0])) from None


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for pydantic to type, so that `no` stays a language and `010` a folder."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """Refuse a key written twice, of which YAML would keep the last in silence."""
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise SLUError(f"line {key.start_mark.line + 1}: a list or mapping cannot be a key")
            if key.value in seen:
                raise SLUError(f"line {key.start_mark.line + 1}: {key.value!r} is written twice")
            seen.add(key.value)
        return node


def _load(path: Path) -> Any:
    if not path.is_file():
        raise SLUError("no such recipe file")
    if path.stat().st_size > MAX_RECIPE_BYTES:
        raise SLUError(f"a recipe may have at most {MAX_RECIPE_BYTES:,} bytes")
    if (written := _parse(decode(path.read_bytes(), path.name))) is None:
        raise SLUError("the recipe is empty")
    return written


def _parse(text: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise SLUError(f"{line}not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise SLUError(f"not valid YAML: {first_line(error)}") from None


def _plain(tree: Any) -> Any:
    """Copy `tree`, so that an override changes one place even where a YAML anchor is shared."""
    budget = iter(range(MAX_RECIPE_VALUES))

    def copy(node: Any, depth: int) -> Any:
        if next(budget, None) is None or depth > 20:
            raise SLUError(f"a recipe may have at most {MAX_RECIPE_VALUES:,} values, nested 20 deep")
        if isinstance(node, Mapping):
            return {key: copy(value, depth + 1) for key, value in node.items()}
        if isinstance(node, list | tuple):
            return [copy(value, depth + 1) for value in node]
        return str(node) if isinstance(node, Path) else node

    return copy(tree, 0)


def _assign(node: Any, path: Sequence[str], value: Any) -> None:
    key, *rest = path
    if isinstance(node, dict):
        if key == "corpora" and rest and rest[0] not in (node.get(key) or rest):
            raise SLUError(f"the recipe has no corpus {rest[0]!r}; {nearest(rest[0], node[key])}")
        places: list[Any] = [key]
        if rest and node.get(key) is None:
            node[key] = {}
    elif isinstance(node, list):
        places = _positions(node, key)
    else:
        raise SLUError(f"{node!r} has no {key!r} to set")
    for place in places:
        if rest:
            _assign(node[place], rest, value)
        else:
            node[place] = _plain(value)


def _positions(items: list[Any], key: str) -> list[int]:
    """Find list items by position, by name, or all of them with `*`."""
    names = [item.get("name") if isinstance(item, dict) else None for item in items]
    found = [index for index, name in enumerate(names) if key in ("*", str(index), name)]
    if not found:
        known = [str(name or index) for index, name in enumerate(names)]
        raise SLUError(f"there is no item {key!r}; {nearest(key, [*known, '*'])}")
    return found


def _describe(problem: Mapping[str, Any]) -> str:
    place = ".".join(map(str, problem["loc"]))
    if problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
    else:
        cause = f"{problem['msg'][0].lower()}{problem['msg'][1:]}, not {problem['input']!r:.60}"
    return f"{place}: {cause}" if place else cause
