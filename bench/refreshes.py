"""Incremental imports of a copy of lineitem, after a change to a hundredth of its rows."""

import functools
import json

from .cases import CONNECTIONS, Case
from .measure import Usage
from .site import Site

_TABLE = "changing"
_KEY = ["l_orderkey", "l_linenumber"]

_METHODS = {
    "appended": {"method": "append", "column": "id"},
    "unchecked": {"method": "append", "column": "id", "check": False},
    "merged": {"method": "lastmodified", "column": "updated_at", "key": _KEY},
}
_TARGETS = {
    **dict.fromkeys(("idle", "append"), "appended"),
    **dict.fromkeys(("recent", "scattered"), "merged"),
    **dict.fromkeys(("idle-unchecked", "append-unchecked"), "unchecked"),
}


@functools.cache
def _create_table(site: Site) -> None:
    site.data.table("lineitem")
    script = f"""
        DROP TABLE IF EXISTS {_TABLE};
        CREATE TABLE {_TABLE} (LIKE lineitem, updated_at timestamptz NOT NULL DEFAULT now(), id bigserial);
        INSERT INTO {_TABLE} SELECT *, timestamptz '2024-01-01' + l_orderkey * interval '1 s' FROM lineitem;
        ALTER TABLE {_TABLE} ADD PRIMARY KEY ({", ".join(_KEY)});
        CREATE INDEX ON {_TABLE} (id);
        CREATE INDEX ON {_TABLE} (updated_at);
        VACUUM (FREEZE, ANALYZE) {_TABLE};
        CHECKPOINT;
    """
    site.data.postgres.psql(script, "whole")


def _change(site: Site, variant: str) -> str:
    # An order has four rows.
    orders = site.data.rows // 400
    last = f"(SELECT max(l_orderkey) FROM {_TABLE})"
    update = f"UPDATE {_TABLE} SET l_partkey = l_partkey + 1, updated_at = now() WHERE"
    columns = ", ".join(list(site.data.table("lineitem").columns)[1:])
    shifted = f"SELECT l_orderkey + {last}, {columns} FROM lineitem"
    return {
        "idle": "",
        "append": f"INSERT INTO {_TABLE} {shifted} WHERE l_orderkey <= {orders}",
        "recent": f"{update} l_orderkey > {last} - {orders}",
        "scattered": f"{update} l_orderkey % 100 = 0",
    }[variant.removesuffix("-unchecked")]


def _refresh(site: Site, target: str) -> Usage:
    request = {"table": _TABLE, "target_dir": target, "parallelism": CONNECTIONS, "incremental": _METHODS[target]}
    return site.call_ladle("/imports?wait", "-d", json.dumps(request), store="local")


def run_refresh(site: Site, case: Case) -> Usage:
    _create_table(site)
    target = _TARGETS[case.variant]
    if not site.exists("local", target):
        _refresh(site, target)
    site.data.postgres.psql(_change(site, case.variant), "whole")
    return _refresh(site, target)


def check_refresh(site: Site, case: Case) -> int:
    return site.check_files(site.data.changing_table(_TABLE), case.format, case.store, _TARGETS[case.variant])
