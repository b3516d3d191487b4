"""Commands that are typed wrongly, or in a rare way."""

import json
import shlex

import pytest

from cluster.process import HOST, Port
from support.canned_server import CannedServer

CLOSED_PORT = Port()
NOBODY = f"{HOST}:{CLOSED_PORT}"
PRINT = "import --table t --print-request"

MISTAKES = {
    "--table t import": "the command must come before the flags",
    "help nonsense": "nonsense",
    "import --options-file": "--options-file needs a value",
    "import --options-file .": "cannot read .",
    f"{PRINT} --append=yes": "--append takes no value",
    f"{PRINT} -D nothing": "NAME=VALUE",
    f"{PRINT} --where \udce9": "--where is not UTF-8",
    rf"{PRINT} --fields-terminated-by '\q'": "is not a character",
    f"{PRINT} --columns ,": "the list is empty",
    f"{PRINT} --map-column-java a": '"a" is not of the form NAME=VALUE',
    f"{PRINT} --hive-import --map-column-hive a=thing": "--map-column-hive",
    f"{PRINT} --target-dir s3a://key:secret@bucket/x": "fs.s3a.access.key",
    f"{PRINT} --target-dir x -D fs.defaultFS=/x": "fs.defaultFS",
    f"{PRINT} --server ftp://{NOBODY}": "--server takes a URL",
    f"{PRINT} --proxy-user u --server http://{NOBODY}": "do not go together",
    "import --source a --source-store s --target-dir b": "--source-store needs --store",
    "export --table t --export-dir d --update-key a --update-mode sometimes": "--update-mode",
    "merge --target-dir x": "--new-data and --onto",
    "create-hive-table": "--table",
    "eval": "--query",
    "cat": "cat needs the path",
    "fetchdt": "one token file",
    "fetchdt --renew --cancel f": "do not go together",
    "job --list --show j": "do not go together",
    "job --pause j": "--server",
    f"tail --server http://{NOBODY}": "tail FILE --stream NAME",
    f"tail . --stream s --server http://{NOBODY}": "regular file",
    f"tail no/such --stream s --server http://{NOBODY}": "cannot follow no/such",
    f"stream dance --server http://{NOBODY}": "stream",
    "check --config missing.ini": "missing.ini",
    "list-tables --connection c --config missing.ini": "missing.ini",
}


@pytest.mark.quick
@pytest.mark.parametrize("line", MISTAKES, ids=lambda line: ascii(line.replace(NOBODY, "nobody")))
def test_a_mistake_is_named(ladle, lake, line):
    done = ladle.run(*shlex.split(line), env={"LADLE_TOKEN": "t" * 20})
    assert done.returncode != 0 and MISTAKES[line] in done.stderr, done.stderr
    assert "secret@" not in done.stderr and lake.list() == []


@pytest.mark.quick
@pytest.mark.parametrize(
    ("line", "field", "value", "warning"),
    [
        ("import --table t --table u", "table", "t", "the first value counts"),
        ("import --table t --fields-terminated-by ab", "text", {"delimiter": "a"}, "takes one character"),
        (r"import --table t --fields-terminated-by '\x1f'", "text", {"delimiter": "\x1f"}, ""),
        (r"import --table t --hive-delims-replacement '\101\u00e9'", "text", {"hive_delimiters": "Aé"}, ""),
        (r"import --table t --null-string '\101\u00e9'", "text", {"null": "Aé", "null_non_string": "null"}, ""),
        ("export --table t --export-dir d --update-mode allowinsert", "mode", None, "every row is inserted"),
    ],
)
def test_sqoops_leniency(ladle, line, field, value, warning):
    done = ladle.ok(*shlex.split(line), "--print-request")
    assert json.loads(done.stdout).get(field) == value and warning in done.stderr


def test_allow_loss_in_the_environment_must_be_clear(sqoop):
    assert "must be true or false" in sqoop.fails(*PRINT.split(), env={"LADLE_ALLOW_LOSS": "perhaps"})


def test_a_boundary_query_that_cannot_work_imports_nothing(sqoop, db, lake):
    db.execute("CREATE TABLE t AS SELECT 1 AS id")
    for source, query, cause in [
        ("--table t -m 1", "SELECT 1, 2", "needs --split-by"),
        ("--table gone", "SELECT 1, 2", "gone"),
        ("--table t --split-by id", "SELECT 1", "a row of two values"),
        ("--table t --split-by id", "SELECT nonsense", "--boundary-query: "),
        ("--query 'TABLE t' --target-dir q -m 1", "SELECT 1, 2", "$CONDITIONS"),
    ]:
        assert cause in sqoop.fails("import", *shlex.split(source), "--boundary-query", query)
    assert lake.list() == []


def test_an_outdir_that_cannot_be_made_fails_codegen_but_not_an_import(sqoop, sample, lake):
    lake.write("file", "")
    flags = ("--table", "emps", "--outdir", "file/below")
    assert "cannot make the directory file/below" in sqoop.fails("codegen", *flags)
    assert "left no file in --outdir" in sqoop.ok("import", *flags, "--as-avrodatafile").stderr
    assert len(lake.avro_rows("emps")) == 14


def test_eval_shows_a_notice_and_escapes_it(ladle, db):
    shown = ladle.ok("eval", "-e", r"DO $$ BEGIN RAISE NOTICE E'look\033[2J'; END $$").stderr
    assert r"look\033[2J" in shown and "\x1b" not in shown


@pytest.mark.parametrize("status", [200, 404])
def test_a_server_that_is_not_ladle(ladle, cleanup, status):
    server = cleanup.enter_context(CannedServer(lambda _: (status, b"<html></html>")))
    url = f"http://{server.address}"
    assert "is it Ladle?" in ladle.run("job", "--list", "--server", url, env={"LADLE_TOKEN": "t" * 20}).stderr
