"""The commands that run the service or change its accounts. They import it only when they run."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skimcoat.models.errors import InputError

if TYPE_CHECKING:
    from skimcoat.app.settings import Settings
    from skimcoat.app.store.database import Database

_PANEL = "Service"

DataDir = Annotated[Path | None, typer.Option(help="Where the database lives.", show_default="skimcoat-data")]
Port = Annotated[
    int | None, typer.Option(min=0, max=65535, help="The port. 0 takes a free one.", show_default="8000")
]
Name = Annotated[str, typer.Argument(help="The person's name.")]

commands = typer.Typer()
user = typer.Typer(help="Add people, and let them back in.", no_args_is_help=True)
token = typer.Typer(help="Make and revoke tokens for the REST API.", no_args_is_help=True)
commands.add_typer(user, name="user", rich_help_panel=_PANEL)
commands.add_typer(token, name="token", rich_help_panel=_PANEL)


def _open(*, create: bool = True, **options: object) -> "tuple[Settings, Database]":
    from skimcoat.app.settings import Settings
    from skimcoat.app.store.migrate import connect, existing_schema, open_database

    settings = Settings.load(**options)
    if not create:
        existing_schema(connect(settings.database))
    return settings, open_database(settings.database, backup_dir=settings.data_dir)


@commands.command(rich_help_panel=_PANEL)
def demo(
    port: Port = None,
    data_dir: Annotated[
        Path | None, typer.Option(help="Where the demo is kept.", show_default="skimcoat-demo")
    ] = None,
) -> None:
    """Start the service with a sample project for each task, and print a link that signs you in."""
    from filelock import FileLock, Timeout

    from skimcoat.app.cli.server import listen, run_server
    from skimcoat.app.services.exchange.demo import DEMO_DIR, add_projects, sign_in_path
    from skimcoat.app.services.exchange.imports.state import Limits

    # The demo makes an administrator, and so must never open a team's database.
    settings, database = _open(
        port=port, data_dir=data_dir or DEMO_DIR, database_url="", scheduler="", worker=True
    )
    lock = FileLock(settings.data_dir / "demo.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print(
            f"The demo is already running. Sign in with:\n\n  {settings.base_url()}{sign_in_path(database)}\n"
        )
        return
    listener = listen(settings, or_any_port=port is None)
    add_projects(database, Limits.of(settings))
    link = settings.base_url() + sign_in_path(database)
    print(f"Sign in with this one-time link. Ctrl+C stops the demo.\n\n  {link}\n", flush=True)
    run_server(settings, database, listener)


@commands.command(rich_help_panel=_PANEL)
def serve(
    host: Annotated[
        str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: Port = None,
    data_dir: DataDir = None,
    worker: Annotated[
        bool | None, typer.Option(help="Start a worker too, or leave that to others.", show_default="worker")
    ] = None,
) -> None:
    """Run the pages, the REST API and the background worker."""
    from skimcoat.app.cli.server import address_of, listen, run_server
    from skimcoat.app.services.accounts.people import list_users

    settings, database = _open(host=host, port=port, data_dir=data_dir, worker=worker)
    listener = listen(settings)
    address = settings.public_url or address_of(settings, listener)
    typer.echo(f"Skimcoat is at {address.rstrip('/')}, with its data in {database}", err=True)
    if not list_users(database):
        typer.echo("Nobody can sign in yet. Run: skimcoat user add NAME --admin", err=True)
    run_server(settings, database, listener)


@commands.command(rich_help_panel=_PANEL)
def worker(
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Compute on the Dask cluster of this scheduler.")
    ] = None,
    data_dir: DataDir = None,
    check: Annotated[
        bool, typer.Option("--check", help="Only check: exit with 1 unless a worker is active.")
    ] = False,
    supervised: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Run a background worker. `serve` starts its own; a second one stands by."""
    from skimcoat.app.settings import Settings

    if check:
        from skimcoat.app.services.heartbeat import worker_is_running
        from skimcoat.app.store.migrate import connect, existing_schema

        existing_schema(database := connect(Settings.load(data_dir=data_dir).database))
        with database.read() as connection:
            if not worker_is_running(connection):
                raise InputError("No worker is coordinating.")
    else:
        from skimcoat.app.worker.process import run_worker

        run_worker(Settings.load(data_dir=data_dir, scheduler=scheduler), supervised=supervised)


@commands.command(rich_help_panel=_PANEL)
def backup(
    file: Path,
    replace: Annotated[bool, typer.Option("--replace", help="Replace the file, if it exists.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Copy the whole database to a file. The service can go on running."""
    from skimcoat.app.services.exchange.backups import back_up
    from skimcoat.app.settings import Settings
    from skimcoat.app.store.migrate import connect

    database = connect(Settings.load(data_dir=data_dir).database)
    contents = back_up(database, file, replace=replace)
    typer.echo(f"Backed up {database} to {file} ({contents}).", err=True)


@commands.command(rich_help_panel=_PANEL)
def restore(
    file: Path,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a database that is in use, after backing it up.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Leave the backup's webhooks and LLMs on.")
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Restore a backup, into SQLite or PostgreSQL. The service can go on running."""
    from datetime import datetime

    from skimcoat.app.services.exchange import backups
    from skimcoat.app.settings import Settings
    from skimcoat.app.store.migrate import connect, existing_schema

    settings = Settings.load(data_dir=data_dir)
    database = connect(settings.database)
    if replace:
        existing_schema(database)
    settings.make_data_dir()
    kept = settings.data_dir.absolute() / f"before-restore-{datetime.now():%Y%m%d-%H%M%S-%f}.db"
    contents = backups.restore(
        settings.database, file, settings.data_dir, keep_in=kept if replace else None, resume=resume
    )
    typer.echo(f"Restored {file} to {database} ({contents}).", err=True)
    if kept.exists():
        typer.echo(f"What was there before is in {kept}.", err=True)
    for title, count in backups.idle_connections(database).items():
        if count:
            typer.echo(f"{title}: {count}. Each project's pages turn them on.", err=True)


@user.command("add")
def add_user(
    name: Name,
    admin: Annotated[bool, typer.Option("--admin", help="Make them an administrator.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Add a person, and print a one-time sign-in link."""
    from skimcoat.app.services.accounts import people

    settings, database = _open(data_dir=data_dir)
    print(settings.base_url() + people.add_user(database, name, admin=admin))
    if len(people.list_users(database)) == 1:
        typer.echo(f"This is the first person in {database}.", err=True)


@user.command("reset")
def reset_user(
    name: Name,
    keep_tokens: Annotated[bool, typer.Option("--keep-tokens", help="Keep their REST tokens.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Forget a person's password, end their sessions and tokens, and print a one-time sign-in link."""
    from skimcoat.app.services.accounts import people

    settings, database = _open(create=False, data_dir=data_dir)
    print(settings.base_url() + people.reset_user(database, name, keep_tokens=keep_tokens))


@token.command("create")
def create_token(
    name: Name,
    purpose: Annotated[str, typer.Option(help="A note of what the token is for.")] = "",
    data_dir: DataDir = None,
) -> None:
    """Print a new token that acts as this person."""
    from skimcoat.app.services.accounts import credentials, people

    _, database = _open(create=False, data_dir=data_dir)
    print(credentials.create_token(database, people.named(database, name), purpose))


@token.command("list")
def list_tokens(name: Name, data_dir: DataDir = None) -> None:
    """Print the number, date and purpose of each of this person's tokens."""
    from datetime import date

    from skimcoat.app.services.accounts import credentials, people

    _, database = _open(create=False, data_dir=data_dir)
    for each in credentials.list_tokens(database, people.named(database, name)):
        print(each.id, date.fromtimestamp(each.created_at), each.purpose, sep="\t")


@token.command("revoke")
def revoke_token(
    name: Name,
    number: Annotated[int, typer.Argument(min=0, max=2**62, help="As `token list` prints it.")],
    data_dir: DataDir = None,
) -> None:
    """End one of this person's tokens at once."""
    from skimcoat.app.services.accounts import credentials, people

    _, database = _open(create=False, data_dir=data_dir)
    credentials.revoke_token(database, people.named(database, name), number)
