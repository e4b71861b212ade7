"""An error names an option, and each front end spells it."""

import ast
import pickle
import re
from pathlib import Path

import pytest

from skimcoat.app.library.messages import as_field, as_flag, as_setting
from skimcoat.app.services.errors import Conflict, Throttled
from skimcoat.app.services.exchange.imports.state import ImportOptions
from skimcoat.models.errors import Choice, InputError, Option, as_keyword, worded
from skimcoat.models.formats.lines import LineError

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("option", "spellings"),
    [
        (Option("label_column", "2"), ["--label-column 2", "label_column=2", 'label_column="2"']),
        (Option("format"), ["--format", "the setting format", "format"]),
        (Option("labelled", True), ["--labelled", "as=labelled", "labelled=True"]),
        (Option("labelled", False), ["--unlabelled", "as=pool", "labelled=False"]),
        (Option("max_file_bytes"), ["SKIMCOAT_MAX_FILE_BYTES", "SKIMCOAT_MAX_FILE_BYTES", "max_file_bytes"]),
    ],
)
def test_an_option_survives_prefixes_and_pickling_and_users_text_is_left_alone(option, spellings):
    choices = [Choice("format", "lines", "Raw text")]
    inner = LineError(3, "Bad tag '--format {0}'. Give ", option, ".", choices=choices)
    for wording, spelling in zip((as_flag, as_setting, as_keyword), spellings, strict=True):
        with pytest.raises(InputError) as caught, worded(wording):
            raise pickle.loads(pickle.dumps(InputError("a.txt, line 3: ", inner)))
        assert str(caught.value) == f"a.txt, line 3: Bad tag '--format {{0}}'. Give {spelling}."
        assert caught.value.choices == choices


@pytest.mark.parametrize("error", [LineError(3, "No."), Throttled("Wait.", 5), Conflict("Taken.", label=1)])
def test_errors_with_fields_of_their_own_survive_pickling(error):
    copied = pickle.loads(pickle.dumps(error))
    assert (type(copied), str(copied), vars(copied)) == (type(error), str(error), vars(error))


def test_no_string_below_the_front_ends_holds_a_flag_or_a_variable():
    files = [file for folder in ("models", "selection") for file in (ROOT / folder).rglob("*.py")]
    found = []
    for file in files:
        nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
        flag = re.compile(r"(^|\s)--[a-z]|\s--$|SKIMCOAT_")
        found += [(file.name, text.value) for text in texts if flag.search(str(text.value))]
    assert files
    assert found == []


def options_of_the_readers():
    calls = (
        node
        for file in (ROOT / "models/formats").rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
    )
    named = (node.args for node in calls if isinstance(node, ast.Call) and ast.unparse(node.func) == "Option")
    return {
        Option(*(argument.value for argument in arguments))
        for arguments in named
        if all(isinstance(argument, ast.Constant) for argument in arguments)
    }


def test_every_option_that_a_reader_names_is_one_that_the_user_has():
    commands, settings = (
        (ROOT / f"docs/reference/{page}.md").read_text("utf-8") for page in ("commands", "settings")
    )
    parameters = ImportOptions().model_dump(by_alias=True)
    form = (ROOT / "templates/data/options.html").read_text("utf-8")
    options = options_of_the_readers() - {Option("out_format")}
    assert Option("max_tokens") in options
    for option in options:
        if (flag := as_flag(option).split()[0]).startswith("SKIMCOAT_"):
            assert f"`{flag}`" in settings
            assert as_setting(option) == as_field(option) == flag
        else:
            assert f"`{flag}`" in commands
            assert as_setting(option).removeprefix("the setting ").split("=")[0] in parameters
            assert re.search("“([^:”]+)", as_field(option))[1] in form
