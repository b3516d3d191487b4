"""Runs each test that takes `site` on every database that has the traits which it `needs`. See docs/testing.md."""

import os
import sqlite3
from contextlib import closing
from functools import partial

import pytest

from cluster import odbc
from cluster.proxy import Proxy
from support.mysql_database import MysqlDatabase
from support.sites import DIALECTS, Site, connector, sqlite_connector

# Beside their dialects' traits. parallel: several connections read one snapshot. trigger: that refresh method.
# proxy: the suite can cut its connections.
TARGETS = {
    "postgresql": ("postgresql", {"parallel", "trigger", "proxy"}),
    "mariadb": ("mysql", {"parallel", "trigger", "proxy"}),
    "mysql8": ("mysql", {"parallel", "trigger", "proxy"}),
    "odbc_pg": ("postgresql", {"parallel", "trigger", "proxy"}),
    "odbc_maria": ("mysql", {"trigger", "proxy"}),
    "odbc_mysql8": ("mysql", {"trigger", "proxy"}),
    "odbc_sqlite": ("sqlite", {"trigger"}),
}
GIVEN_URL = os.environ.get("LADLE_CONFORMANCE_URL")
if GIVEN_URL:
    GIVEN_DIALECT = os.environ.get("LADLE_CONFORMANCE_DIALECT")
    assert GIVEN_DIALECT in DIALECTS, f"set LADLE_CONFORMANCE_DIALECT to one of {', '.join(DIALECTS)}"
    TARGETS = {"given": (GIVEN_DIALECT, set(os.environ.get("LADLE_CONFORMANCE_TRAITS", "").split()))}


def traits_of(target):
    dialect, traits = TARGETS[target]
    return traits | DIALECTS[dialect].traits


def pytest_generate_tests(metafunc):
    if "site" in metafunc.fixturenames:
        marks = {"mysql8": pytest.mark.slow, "odbc_mysql8": pytest.mark.slow}
        metafunc.parametrize("target", [pytest.param(name, marks=marks.get(name, ())) for name in TARGETS])


def pytest_collection_modifyitems(config, items):
    def lacks_a_trait(item):
        needed = {trait for mark in item.iter_markers("needs") for trait in mark.args}
        return needed and not needed <= traits_of(item.callspec.params["target"])

    unwanted = set(filter(lacks_a_trait, items))
    config.hook.pytest_deselected(items=list(unwanted))
    items[:] = [item for item in items if item not in unwanted]


@pytest.fixture(scope="session")
def places():
    """The arguments of each target's Site, once it has a database."""
    return {}


def make_place(request, target):
    if target == "given":
        return {"url": GIVEN_URL, "client": connector(GIVEN_URL)}
    if target == "odbc_sqlite":
        path = request.getfixturevalue("tmp_path_factory").mktemp("sqlite") / "conformance.db"
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
        return {"url": odbc.sqlite_url(path), "client": sqlite_connector(path)}
    if TARGETS[target][0] == "postgresql":
        database, odbc_url = request.getfixturevalue("admin_db").create(), odbc.postgres_url
        client = connector(database.url)
    else:
        database = MysqlDatabase(request.getfixturevalue("mysql8" if "mysql8" in target else "mariadb"))
        client, odbc_url = (partial(database.connect), "%s"), odbc.mariadb_url
    url = partial(odbc_url, database.server) if target.startswith("odbc") else database.server.url
    through = lambda proxy: url(database.name, port=proxy.port)  # noqa: E731
    return {"url": url(database.name), "client": client, "url_through": through, "port": database.server.port}


@pytest.fixture
def site(request, target, places):
    if target not in places:
        places[target] = make_place(request, target)
    with closing(Site(dialect=DIALECTS[TARGETS[target][0]], **places[target])) as made:
        made.traits = traits_of(target)
        yield made


@pytest.fixture
def proxy(site):
    """In front of the database, for the service of a test that names it."""
    with Proxy(site.port) as started:
        yield started


@pytest.fixture
def service_options(request, site, lake):
    url = site.url_through(request.getfixturevalue("proxy")) if "proxy" in request.fixturenames else site.url
    return {"connections": {"db": {"url": url, "writable": True}}, "stores": {"lake": lake.settings}}
