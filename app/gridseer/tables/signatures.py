"""Call a file that is no table what it is."""

import re
from collections.abc import Sequence

from gridseer.errors import InvalidInput

_BINARY = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*": "a picture",
    rb"BM.{4}\x00{4}|RIFF.{4}WEBP|.{4}ftyp(?:hei|avif|mif)": "a picture",
    rb"%PDF": "a PDF",
    rb"7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "packed in another way than zip or gzip",
    rb"SQLite format 3|.{4}Standard (?:Jet|ACE) DB": "a database",
    rb"\{\\rtf": "a text document",
}
_TEXT = {
    r"<!doctype html|<html|<table": "a web page",
    r"(?:<\?xml[^>]*>\s*)?<svg": "a picture",
    r"<[?!]|<(?:\w+:)?(?:feed|entry)\b": "XML, of which only Green Button is read, and only as a meter file",
    r'[\[{]\s*[\[{"]': "JSON",
    r"UNA.{6}\s*UNB|UN[BH]\+": "EDIFACT, of which only MSCONS is read, and only as a meter file",
    r"ISA\*": "an X12 message",
}
_FOLDERS = {
    "word/": "a Word document",
    "ppt/": "a presentation",
    "mimetype": "an OpenDocument file",
    "Index/": "an Apple Numbers or Pages document",
}


def refuse_other_binary(start: bytes) -> None:
    for signature, what in _BINARY.items():
        if re.match(signature, start, re.DOTALL):
            raise _no_table(what)


def refuse_other_text(start: str) -> None:
    for signature, what in _TEXT.items():
        if re.match(signature, start[:2000].lstrip(), re.IGNORECASE):
            raise _no_table(what)


def refuse_other_document(member_names: Sequence[str]) -> None:
    for folder, what in _FOLDERS.items():
        if any(name.startswith(folder) for name in member_names):
            raise _no_table(what)


def _no_table(what: str) -> InvalidInput:
    return InvalidInput(f"`file` is {what}. Send the table as CSV, xlsx, xls or Parquet.", "unreadable_file")
