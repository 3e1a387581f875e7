"""Domain files: YAML with templates and slot values, such as Rhino's contexts. A mistake names its line."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from hf_slu.corpora.text_files import read_text
from hf_slu.corpora.value_lists import read_values, tidy
from hf_slu.errors import SLUError, nearest
from hf_slu.files import PathLike
from hf_slu.text.domain import BUILT_IN_SLOTS, Domain, SlotValues
from hf_slu.text.spoken import Spoken
from hf_slu.text.templates import MAX_NESTING, Choice, Slot, choice_of, parse_template
from hf_slu.text.values import Phrasebook

DOMAIN_SUFFIXES = (".yaml", ".yml")
MAX_DOMAIN_CHARACTERS = 5_000_000
MAX_ENTRIES = 1_000_000

_SECTIONS = {"context", "language", "expressions", "slots", "macros"}


def read_domain(
    path: PathLike, language: str | None = None, alphabet: frozenset[str] | None = None
) -> Domain:
    """`language` overrides the file's own; with neither, it is English. Every word must fit `alphabet`."""
    return _Reader(Path(path), language, alphabet).domain()


class _Mistake(SLUError):
    """One that already names its line."""


class _Reader:
    """Works on YAML's nodes, which know their lines, and in which `no` and `007` are still text."""

    def __init__(self, path: Path, language: str | None, alphabet: frozenset[str] | None) -> None:
        self._path, self._entries = path, 0
        self._sections = self._read_sections(self._compose())
        written = self._sections.get("language")
        self._language = language or (written and self._text(written, "a language code")) or "en"
        self._spoken = Spoken(self._language, alphabet)
        self._macro_nodes = self._mapping(self._sections.get("macros"))
        self._macros: dict[str, Choice] = {}
        self._unfinished_macros: list[str] = []
        self._slots = {
            name: self._slot(name, node) for name, node in self._mapping(self._sections.get("slots")).items()
        }

    def domain(self) -> Domain:
        templates = {}
        for intent, node in self._mapping(self._sections.get("expressions")).items():
            templates[intent] = [self._expression(item) for item in self._items(node)]
            if not templates[intent]:
                raise self._mistake(node, f"the intent {intent!r} has no template")
        if not templates:
            raise SLUError(f"{self._path}: no template; list them under `expressions`, by intent")
        return Domain(templates, self._slots, self._language)

    def _compose(self) -> Node | None:
        if len(text := read_text(self._path)) > MAX_DOMAIN_CHARACTERS:
            raise SLUError(f"{self._path}: over {MAX_DOMAIN_CHARACTERS} characters; move long lists to files")
        try:
            return yaml.compose(text, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            mark = error.context_mark if "flow" in str(error.context) else error.problem_mark
            raise SLUError(
                f"{self._path}, line {mark.line + 1 if mark else 1}: not valid YAML: {error.problem}; "
                "indent with spaces, and put a template that begins with [ or @ in quotes"
            ) from None
        except (yaml.YAMLError, RecursionError):
            raise SLUError(
                f"{self._path}: not valid YAML: a control character, or too deep a nesting"
            ) from None

    def _read_sections(self, root: Node | None) -> dict[str, Node]:
        sections = {name.lower(): node for name, node in self._mapping(root).items()}
        sections |= {name.lower(): node for name, node in self._mapping(sections.get("context")).items()}
        for name in sections.keys() - _SECTIONS:
            raise self._mistake(
                sections[name], f"unknown section {name!r}; {nearest(name, sorted(_SECTIONS))}"
            )
        return sections

    def _slot(self, name: str, node: Node) -> SlotValues:
        if isinstance(node, MappingNode) and list(named := self._mapping(node)) == ["file"]:
            node = named["file"] if isinstance(named["file"], ScalarNode) else node
        if isinstance(node, ScalarNode) and node.value:
            if node.value not in BUILT_IN_SLOTS and not (self._path.parent / node.value).is_file():
                hint = nearest(node.value, BUILT_IN_SLOTS)
                raise self._mistake(node, f"{node.value!r} is no list, file or built-in slot; {hint}")
            with self._at(node):
                if node.value in BUILT_IN_SLOTS:
                    return SlotValues.built_in(node.value, self._spoken)
                return read_values(self._path.parent / node.value, name, self._spoken)
        book = Phrasebook(self._spoken)
        for item in self._items(node):
            pairs = item.value if isinstance(item, MappingNode) else [(item, None)]
            for value, synonyms in pairs:
                with self._at(value):
                    said = [self._text(synonym, "a synonym") for synonym in self._items(synonyms)]
                    book.add(self._text(value, "a value"), said)
        return SlotValues(book.phrases)

    def _expression(self, node: Node) -> Choice:
        if (template := self._template(node)).can_be_empty:
            raise self._mistake(node, "a template needs a word or a slot that is not optional")
        return template

    def _template(self, node: Node) -> Choice:
        text = self._text(node, "a template, in quotes if it begins with [ or holds a colon and a space")
        with self._at(node):
            return parse_template(text, self._macro, self._spoken.words, self._check_slot)

    def _check_slot(self, slot: Slot) -> None:
        if slot.name not in self._slots:
            if slot.name not in BUILT_IN_SLOTS:
                raise SLUError(
                    f"unknown slot {slot.name!r}; {nearest(slot.name, [*self._slots, *BUILT_IN_SLOTS])}"
                )
            self._slots[slot.name] = SlotValues.built_in(slot.name, self._spoken)

    def _macro(self, name: str) -> Choice:
        if name not in self._macros:
            if name not in self._macro_nodes:
                raise SLUError(f"unknown macro {name!r}; {nearest(name, self._macro_nodes)}")
            if name in self._unfinished_macros or len(self._unfinished_macros) > MAX_NESTING:
                raise SLUError(f"the macro {name!r} contains itself, or is nested too deeply")
            self._unfinished_macros.append(name)
            options = [[*self._template(item).options[0]] for item in self._items(self._macro_nodes[name])]
            self._macros[self._unfinished_macros.pop()] = choice_of(options or [[]])
        return self._macros[name]

    def _mapping(self, node: Node | None) -> Mapping[str, Node]:
        entries: dict[str, Node] = {}
        for item in self._items(node):
            if not isinstance(item, MappingNode):
                raise self._mistake(item, "expected a name, a colon, and then what it names")
            for key, value in item.value:
                if entries.setdefault(name := self._text(key, "a name"), value) is not value:
                    raise self._mistake(key, f"{name!r} is written twice")
        return entries

    def _items(self, node: Node | None) -> list[Node]:
        """A lone item needs no list around it, and an empty one is no item."""
        items = node.value if isinstance(node, SequenceNode) else [node] if node else []
        self._entries += sum(len(item.value) if isinstance(item, MappingNode) else 1 for item in items)
        if self._entries > MAX_ENTRIES:
            raise _Mistake(f"{self._path}: its aliases make more than {MAX_ENTRIES} entries")
        return [item for item in items if item.value]

    def _text(self, node: Node, expected: str) -> str:
        if not isinstance(node, ScalarNode):
            raise self._mistake(node, f"expected {expected}")
        return tidy(node.value)

    def _mistake(self, node: Node, cause: str) -> _Mistake:
        return _Mistake(f"{self._path}, line {node.start_mark.line + 1}: {cause}")

    @contextmanager
    def _at(self, node: Node) -> Iterator[None]:
        try:
            yield
        except SLUError as error:
            raise error if isinstance(error, _Mistake) else self._mistake(node, str(error)) from None
