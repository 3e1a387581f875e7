"""Corpus XML, read with no DTD, entity or network access."""

import codecs
import re
from pathlib import Path
from typing import TypeAlias

from lxml import etree

from hf_slu.errors import SLUError

Element: TypeAlias = etree._Element

# PORTMEDIA has a file that lacks its first `<`, and one with a stray character before it.
_DECLARATION_START = re.compile(rb"\A[^<]{0,8}<?\?xml")
_OTHER_ENCODING = re.compile(
    rb"""<\?xml[^>]*encoding\s*=\s*["'](?!(?:utf-8|iso-8859-1)["'])""", re.IGNORECASE
)


def read_xml(path: Path) -> Element:
    content = _DECLARATION_START.sub(b"<?xml", path.read_bytes())
    declared = _OTHER_ENCODING.match(content) or content.startswith(
        (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    )
    parser = etree.XMLParser(
        encoding=None if declared else utf8_or_latin1(content),
        load_dtd=False,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        raise SLUError(f"{path}: malformed XML: {error.msg}") from None
    doctype = root.getroottree().docinfo.internalDTD
    for entity in (*(doctype.iterentities() if doctype else ()), *root.iter(etree.Entity)):
        raise SLUError(f"{path}: the XML entity &{entity.name}; is not read; write its text in its place")
    return root


def utf8_or_latin1(content: bytes) -> str:
    """Tell apart the two encodings of the French corpora, whose files often declare the wrong one."""
    try:
        content.decode("utf-8")
    except UnicodeDecodeError:
        return "iso-8859-1"
    return "utf-8"


def place(path: Path, element: Element) -> str:
    return f"{path}, line {element.sourceline}"
