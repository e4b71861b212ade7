"""No command writes over a file that it reads."""

from pathlib import Path

from skimcoat.models.errors import InputError


def check_not_an_input(out: Path, *inputs: Path | None) -> None:
    """By whatever name or link. Each file counts together with its mark file."""
    from skimcoat.app.library.mark_files import marks_path

    written = [path for path in (out, marks_path(out)) if path.is_file()]
    read = [path for each in inputs if each for path in (each, marks_path(each)) if path.is_file()]
    for path in read:
        if any(map(path.samefile, written)):
            raise InputError(f"Writing {out} would replace {path}, which is read. Choose another name.")
