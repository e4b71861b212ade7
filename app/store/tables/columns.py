"""What the tables are made of."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    ColumnElement,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    text,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

ID = BigInteger().with_variant(Integer(), "sqlite")
VALUE = JSON(none_as_null=True)


def table(name: str, *parts: Any) -> Table:
    """A table with an id that is never used twice."""
    return Table(name, metadata, Column("id", ID, primary_key=True), *parts, sqlite_autoincrement=True)


def required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def counter(name: str) -> Column[int]:
    return required(name, Integer, default=0)


def preset(name: str, kind: Any, default: str | ColumnElement[bool]) -> Column[Any]:
    """Required, with a default that the database itself fills in."""
    return required(name, kind, server_default=default)


def owner(name: str, table: str, **options: Any) -> Column[int]:
    """A parent row, which takes this one with it when it goes."""
    return Column(name, ID, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def partial(name: str, *columns: str, where: str) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where))
