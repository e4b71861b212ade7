"""Zip files as dictionaries."""

import io
import json
from zipfile import ZIP_DEFLATED, ZipFile


def unzipped(response):
    assert response.is_success, response.text
    with ZipFile(io.BytesIO(response.content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files, method=ZIP_DEFLATED):
    with ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def lines(content):
    return [json.loads(line) for line in content.splitlines()]
