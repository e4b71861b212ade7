"""Seeing the SQL that reaches the driver."""

from contextlib import contextmanager
from unittest.mock import patch


@contextmanager
def noting_statements(database):
    """Yields each statement that is run for one row, with its last parameters."""
    statements, execute = {}, database.engine.dialect.do_execute

    def noted(cursor, statement, parameters, context):
        statements[statement] = parameters
        execute(cursor, statement, parameters, context)

    with patch.object(database.engine.dialect, "do_execute", noted):
        yield statements
