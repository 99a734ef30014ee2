"""Small generated files."""

import io
import zipfile

from openpyxl import Workbook


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    target = io.BytesIO()
    book.save(target)
    return target.getvalue()


def as_file(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def lines(*parts):
    """Join lines and lists of lines."""
    return "".join(f"{line}\n" for part in parts for line in ([part] if isinstance(part, str) else part))


def rezipped(content, replacements):
    """A workbook with bytes of its parts replaced."""
    target = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            part = source.read(name)
            for old, new in replacements.items():
                part = part.replace(old, new)
            archive.writestr(name, part)
    return target.getvalue()
