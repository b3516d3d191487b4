"""Flags, variables, the file, the token and the state directory."""

import re
import sqlite3
import stat
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from cluster.process import HOST, REPOSITORY, Port
from support.binary import LADLE, run_ladle
from support.docs import blocks

pytestmark = pytest.mark.quick

SECRET = "hunter2-Zq9"


@pytest.fixture
def refusal(tmp_path):
    """The message of a service that does not start."""

    def run(*args, config=None, env=None, status=2):
        if config is not None:
            (tmp_path / "ladle.ini").write_bytes(config if isinstance(config, bytes) else config.encode())
            args += ("--config", "ladle.ini")
        done = run_ladle("serve", "--listen", ":0", "--state-dir", "state", *args, env=env, cwd=tmp_path, timeout=60)
        assert done.returncode == status, done.stderr
        assert SECRET not in done.stderr
        return done.stderr

    return run


def connections(service):
    return {entry.pop("name"): entry for entry in service.get("/connections").ok()["connections"]}


@pytest.mark.parametrize(
    "text",
    [
        "[connection shop]\nurl = URL\nwritable = true\n",
        "\ufeff[connection shop]\r\nurl=URL\r\nwritable=true",
        "[connection shop]\rurl = URL\rwritable = on\r",
        "# Shop\n\n  [ Connection  shop ] ; ours\n\tURL\t=\tURL  # primary\n\n  ; note\n  Writable =\u00a0YES \n",
        '[connection "shop"]\nurl = "URL" # primary\nwritable = \'1\'\nMax-Connections = 3\nuser =\n',
        "workers: 2\n[connection.shop]\nurl: URL\n[service]\nlog level = WARNING\n[connection:SHOP]\nwritable: True\n",
    ],
)
def test_a_file_as_people_type_it(start_service, db, text):
    service = start_service(config=re.sub(r"URL(?!\t)", db.url, text))
    shop = connections(service)["shop"]
    assert (shop["reachable"], shop["writable"]) == (True, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"[connection a]\r\n\r\npasword = {SECRET}", 'line 3: a connection has no key "pasword"; the nearest'),
        (f"[connection a]\n{SECRET}", "line 2: expected key = value"),
        (f"[connection a]\n{SECRET}==", "line 2: a connection has no such key"),
        (f"[connection a]\npostgresql://u:{SECRET}@h/d?a=b", "line 2: expected key = value"),
        (f"[connection a]\npassword = {SECRET} # ours", "put its value in quotes"),
        (f'[connection a]\npassword = "{SECRET}', "quotes"),
        (f"[connection a]\npassword = {SECRET}\npassword = b", 'line 3: "password" is set twice'),
        (f"[connection a]\nwritable = {SECRET}", "true or false"),
        ("[connection a]\nmax_connections = 1", "from 2 to"),
        ("[connection a]\nuser = etl", "connection a has no URL"),
        (f"[connection a]\nurl = oracle://u:{SECRET}@h/d", "connection a: "),
        ("[connection]\n", "[connection NAME]"),
        ("[database a]\n", "[connection NAME]"),
        ("[connection a b]\n", "name takes only"),
        ("[store a\n", "end with ]"),
        ("log_level = loud", "debug, info"),
        ("[service]\n".encode("utf-16"), "save the file as UTF-8"),
        ("#" * (5 << 20), "4 MiB"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_file_names_its_cause(refusal, text, cause):
    assert cause in refusal(config=text)


def test_bad_flags_and_variables_name_their_cause(refusal):
    assert "--state-dir" in refusal(f"--token={SECRET}")
    assert "absent.ini: No such file" in refusal("--config", "absent.ini")
    assert "absent.ini: No such file" in refusal(env={"LADLE_CONFIG": "absent.ini"})
    assert '"writable"' in refusal(env={"LADLE_CONNECTION_A_WRITEABLE": "true"})
    assert "or LADLE_CONNECTION_A" in refusal(env={"LADLE_CONNECTION_A_PASSWORD": SECRET})
    assert "or LADLE_STORE_A" in refusal(env={"LADLE_STORE_A_USER": "etl"})
    assert "needs a name" in refusal(env={"LADLE_STORE_": "file:///lake"})
    assert "/home/etl/a.pem" in refusal(
        env={"HOME": "/home/etl", "LADLE_TLS_CERTIFICATE": "~/a.pem", "LADLE_TLS_KEY": "k"}
    )
    assert "LADLE_WORKERS: " in refusal(env={"LADLE_WORKERS": "many"})
    assert "one word" in refusal(env={"LADLE_TOKEN": f"{SECRET} x"}, status=1)
    assert "absent" in refusal(env={"LADLE_TOKEN_FILE": "absent"}, status=1)
    assert "HOST:PORT" in refusal("--listen", "localhost", status=1)


def test_flags_beat_variables_which_beat_the_file(start_service, db, tmp_path):
    closed = Port()
    service = start_service(
        config=f"token = file\n[connection my-shop]\nurl = postgresql://{HOST}:{closed}/a\nwritable = true\n",
        env={
            "LADLE_CONNECTION_MY_SHOP": db.url,
            "LADLE_CONNECTION_APP_USER": db.url,
            "LADLE_CONNECTION_UNSET": "",
            "LADLE_STATE_DIR": tmp_path / "unused",
            "LADLE_LISTEN": f"{HOST}:{closed}",
        },
    )
    found = {name: (entry["reachable"], entry["writable"]) for name, entry in connections(service).items()}
    assert found == {"my-shop": (True, True), "app_user": (True, False)}
    service.get("/imports", token="file").problem(401)
    assert not (tmp_path / "unused").exists()


def test_paths_start_at_the_file(start_service, tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/ladle.ini").write_text("token_file = secret\n")
    (tmp_path / "etc/secret").write_text(f"\ufeff{SECRET}\r\n")
    start_service(token=SECRET, env={"LADLE_TOKEN": None}, args=["--config", tmp_path / "etc/ladle.ini"]).get(
        "/imports"
    ).ok()


def test_the_password_of_a_connection(start_service, db, tmp_path):
    secret, password = tmp_path / "secret", db.server.password
    url = db.url.replace(f":{password}@", "@")
    service = start_service(
        config="".join(f"[connection {name}]\nurl = {url}\npassword_file = {secret}\n" for name in "ab"),
        env={"LADLE_CONNECTION_B_PASSWORD": password},
    )
    secret.write_text(f"\ufeff\r\n{password}\r\n\r\n")
    service.get("/tables?connection=a").ok()
    for content, cause in [(password.encode("utf-16"), "as UTF-8"), (f"shop\n{password}".encode(), "several lines")]:
        secret.write_bytes(content)
        assert cause in service.get("/tables?connection=a").problem(500)
    service.get("/tables?connection=b").ok()


def test_the_defaults(start_service, db):
    db.load_sample()
    service = start_service(token=None, connections={"db": db.url})
    service.run_import(table="depts")
    assert (service.directory / "warehouse/depts/_SUCCESS").exists()
    assert [store["name"] for store in service.get("/stores").ok()["stores"]] == ["local"]

    for path in [service.state_dir, *service.state_dir.iterdir()]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    assert len(service.token) == 64 and service.token not in service.log
    service.restart().get("/imports").ok()
    assert start_service(token=None).token != service.token


def test_a_state_directory_and_a_port_serve_one_process(start_service, refusal):
    service = start_service()
    assert "another Ladle is using" in refusal("--state-dir", service.state_dir, status=1)
    assert "already in use" in refusal("--listen", f"{HOST}:{service.port}", status=1)


def test_a_state_file_that_cannot_be_used_is_left_alone(start_service, refusal):
    service = start_service()
    service.stop()
    path = service.state_dir / "state.db"
    with closing(sqlite3.connect(path)) as state:
        state.execute("PRAGMA user_version = 999")
    assert "a newer Ladle" in refusal("--state-dir", service.state_dir, status=1)

    path.write_text("something else entirely " * 100)
    assert "state.db: file is not a database" in refusal("--state-dir", service.state_dir, status=1)
    assert path.read_text() == "something else entirely " * 100


def test_serve_under_the_name_sqoop(tmp_path):
    (tmp_path / "sqoop").symlink_to(LADLE)
    assert "--state-dir" in run_ladle("serve", "--help", program=tmp_path / "sqoop").stdout


def test_no_secret_is_shown_or_kept(start_service, db, lake):
    db.load_sample()
    closed = Port()
    urls = {
        "good": db.url,
        "userinfo": f"postgresql://etl:{SECRET}@{HOST}:{closed}/shop",
        "parameter": f"jdbc:postgresql://{HOST}:{closed}/shop?password=x@{SECRET}",
    }
    service = start_service(connections=urls, stores={"lake": lake.settings}, env={"LADLE_LOG_LEVEL": "debug"})
    replies = [service.get("/connections"), service.get("/readyz"), service.get("/imports", token=SECRET)]
    replies += [service.post("/imports?wait", {"connection": name, "table": "emps"}) for name in urls]
    replies += [
        service.post("/imports", {"connection": urls["userinfo"], "table": "emps"}),
        service.post("/imports", {"connection": "good", "table": "emps", "password": SECRET}),
        service.post("/imports", data=f'{{"password" "{SECRET}"}}'),
        service.get("/tables", params={"connection": urls["userinfo"]}),
        service.get("/imports", params={"token": service.token}),
    ]
    assert [reply.status for reply in replies] == [200, 503, 401, 200, 503, 503, 400, 400, 400, 400, 400]

    kept = [path.read_bytes() for path in service.state_dir.iterdir()] + list(lake.files().values())
    for text in [service.log.encode(), *kept, *(reply.body for reply in replies)]:
        for secret in (SECRET, service.token, urlsplit(db.url).password):
            assert secret.encode() not in text


def test_the_documented_configuration_loads(start_service):
    page = (REPOSITORY / "docs/configuration.md").read_text()
    config, variables = (blocks("configuration", kind)[0] for kind in ("ini", "env"))
    for options in ({"config": config}, {"env": dict(line.split("=") for line in variables.splitlines())}):
        service = start_service(**options)
        assert "one of: shop" in service.get("/tables?connection=other").problem(404)
        assert "one of: lake" in service.post("/imports", {"table": "t", "store": "other"}).problem(404)

    settings = (REPOSITORY / "engine/config/settings.c").read_text()
    assert [key for key in re.findall(r'\{"(\w+)", SETTING_', settings) if f"`{key}`" not in page] == []
