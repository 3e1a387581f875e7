"""Corpus XML, read with no DTD, entity or network access."""

import re
from pathlib import Path
from typing import TypeAlias

from lxml import etree

from hf_slu.corpora.text_files import decode
from hf_slu.errors import SLUError

Element: TypeAlias = etree._Element

# PORTMEDIA has a file that lacks its first `<`, and one with a stray character before it.
_DECLARATION_START = re.compile(rb"\A[^<]{0,8}<?\?xml")
# Files that declare one of these two are often in the other. Any other declaration is believed.
_OTHER_ENCODING = re.compile(
    rb"""<\?xml[^>]*encoding\s*=\s*["'](?!(?:utf-8|iso-8859-1)["'])""", re.IGNORECASE
)


def read_xml(path: Path) -> Element:
    content = _DECLARATION_START.sub(b"<?xml", path.read_bytes())
    believed = _OTHER_ENCODING.match(content)
    parser = etree.XMLParser(
        encoding=None if believed else "utf-8",
        load_dtd=False,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        root = etree.fromstring(content if believed else decode(content, path).encode(), parser)
    except etree.XMLSyntaxError as error:
        raise SLUError(f"{path}: malformed XML: {error.msg}") from None
    doctype = root.getroottree().docinfo.internalDTD
    for entity in (*(doctype.iterentities() if doctype else ()), *root.iter(etree.Entity)):
        raise SLUError(f"{path}: the XML entity &{entity.name}; is not read; write its text in its place")
    return root


def place(path: Path, element: Element) -> str:
    return f"{path}, line {element.sourceline}"
