"""A whole site as one zip: every table as JSON lines, and every stored file.

A backup names the migrations that it was made at. Restoring builds that schema, fills it, and then
migrates on, so a backup opens in any later release and on either database.
"""

import logging
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import msgspec
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from sischallenge.database import ensure_migrated

logger = logging.getLogger(__name__)

FORMAT = 1
INDEX = "backup.json"
BATCH, BATCH_BYTES = 50, 2**21  # a row can hold hundreds of kilobytes
Migration = tuple[str, str]


class BackupError(Exception):
    pass


def backup(target: IO[bytes], allow_missing: bool = False) -> None:
    """Safe while the site runs. Stored files never change, so they are copied after the rows."""
    owners: dict[str, tuple[Any, str]] = {}  # the model and field that name each file
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with _snapshot():
            loader = MigrationExecutor(connection).loader
            applied = sorted(loader.applied_migrations.keys() & loader.graph.nodes.keys())
            if not applied:
                raise BackupError("There is no site here. Check SIS_DATA_DIR and DATABASE_URL.")
            archive.writestr(INDEX, msgspec.json.encode({"format": FORMAT, "migrations": applied}))
            for model in _models_at(applied):
                files = [f.name for f in model._meta.fields if isinstance(f, models.FileField)]
                with archive.open(_table_entry(model), "w", force_zip64=True) as entry:
                    for row in model._base_manager.order_by("pk").values().iterator(BATCH):
                        entry.write(msgspec.json.encode(row) + b"\n")
                        owners |= {row[field]: (model, field) for field in files if row[field]}
        for name, (model, field) in sorted(owners.items()):
            try:
                with (
                    default_storage.open(name) as file,
                    archive.open(f"files/{name}", "w", force_zip64=True) as entry,
                ):
                    shutil.copyfileobj(file, entry)
            except FileNotFoundError:
                if not allow_missing and model._base_manager.filter(**{field: name}).exists():
                    raise BackupError(
                        f"{name} is not in storage. To back up the rest, add --allow-missing."
                    ) from None
                logger.warning("%s is not in the backup: it is deleted, or lost", name)


def restore(source: IO[bytes]) -> None:
    """Fills a site from a backup. It must have no user and no challenge."""
    with zipfile.ZipFile(source) as archive:
        if INDEX not in archive.namelist() or archive.testzip():
            raise BackupError("This is not a backup, or it is damaged.")
        index = msgspec.json.decode(archive.read(INDEX))
        migrations: list[Migration] = [tuple(one) for one in index["migrations"]]
        graph = MigrationExecutor(connection).loader.graph
        known = graph.nodes
        if index["format"] > FORMAT or any(one not in known for one in migrations):
            raise BackupError("This backup is from a later release. Upgrade first.")
        _require_empty_site()
        for name in archive.namelist():
            if name.startswith("files/"):
                _store(archive, name)
        _migrate_to([(app, None) for app in sorted({app for app, _ in known})])
        newest = [
            one
            for one in migrations
            if {*migrations}.isdisjoint(child.key for child in graph.node_map[one].children)
        ]
        _migrate_to(newest)
        _load_tables(archive, _models_at(migrations))
    ensure_migrated()


@contextmanager
def _snapshot() -> Iterator[None]:
    """One consistent view, which holds up no writer."""
    connection.ensure_connection()
    if connection.vendor == "sqlite":
        connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield
    connection.close()


def _models_at(migrations: list[Migration]) -> list[Any]:
    state = MigrationExecutor(connection).loader.graph.make_state(migrations)
    every = state.apps.get_models(include_auto_created=True)
    return [model for model in every if model._meta.label != "sessions.Session"]


def _table_entry(model: Any) -> str:
    return f"tables/{model._meta.db_table}.jsonl"


def _require_empty_site() -> None:
    with connection.cursor() as cursor:
        for table in {"accounts_user", "challenges_challenge"} & {
            *connection.introspection.table_names()
        }:
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                raise BackupError("This site has data. Restore into an empty database.")


def _store(archive: zipfile.ZipFile, entry: str) -> None:
    name = entry.removeprefix("files/")
    if default_storage.exists(name):
        if default_storage.size(name) == archive.getinfo(entry).file_size:
            return  # stored files never change, and a live site may be reading this one
        default_storage.delete(name)  # what an interrupted restore left
    with archive.open(entry) as content:
        default_storage.save(name, File(content))


def _migrate_to(targets: Any) -> None:
    executor = MigrationExecutor(connection)
    executor.migrate(targets, plan=executor.migration_plan(targets))


@transaction.atomic
def _load_tables(archive: zipfile.ZipFile, tables: list[Any]) -> None:
    for model in tables:
        fields = {field.attname: field for field in model._meta.concrete_fields}
        for field in fields.values():
            field.auto_now_add = False  # these models are throw-away copies
        with archive.open(_table_entry(model)) as lines:
            while batch := [msgspec.json.decode(line) for line in lines.readlines(BATCH_BYTES)]:
                model._base_manager.bulk_create(
                    model(**{name: fields[name].to_python(value) for name, value in row.items()})
                    for row in batch
                )
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
