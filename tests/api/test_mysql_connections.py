"""URLs, TLS and logins of MySQL and MariaDB, and a server that asks for what it must not get."""

import socket
import struct
import threading
from contextlib import suppress

import pytest

from cluster.process import HOST, Port, run
from support.binary import run_ladle

CIPHER = "SHOW SESSION STATUS LIKE 'Ssl_cipher'"


def evaluate(url, sql="SELECT 40 + 2"):
    return run_ladle("eval", "--connect", url, "--query", sql)


def test_tls_modes(mysql_db, tmp_path):
    ca = mysql_db.server.ca
    other = tmp_path / "other.pem"
    run(
        [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "ed25519",
            "-nodes",
            "-subj",
            "/CN=Other",
            "-keyout",
            "key",
            "-out",
            other,
        ],
        cwd=tmp_path,
    )
    by_name = mysql_db.url.replace(HOST, "localhost")
    encrypted = {
        mysql_db.url: True,
        f"{mysql_db.url}?sslMode=DISABLED": False,
        f"jdbc:{mysql_db.url}?useSSL=false&serverTimezone=GMT+8&unknown": False,
        f"{mysql_db.url}?ssl-mode=required": True,
        f"{mysql_db.url}?sslMode=verify-full&serverSslCert={ca}": True,
        f"{by_name}?sslMode=VERIFY_CA&sslCa={ca}": True,
    }
    for url, expected in encrypted.items():
        done = evaluate(url, CIPHER)
        assert (done.returncode, "TLS_" in done.stdout) == (0, expected), (url, done.stderr)
    for url in [
        f"{by_name}?sslCa={ca}",
        f"{mysql_db.url}?sslMode=VERIFY_IDENTITY",
        f"{mysql_db.url}?sslMode=VERIFY_CA",
        f"{mysql_db.url}?sslMode=VERIFY_CA&sslCa={other}",
    ]:
        assert "Check the URL's sslMode" in evaluate(url).stderr, url


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["DISABLED", "REQUIRED"])
def test_caching_sha2_password_before_and_after_it_is_cached(mysql8, new_mysql_db, mode):
    db = new_mysql_db(mysql8)
    user = db.new_user()
    assert db.value("SELECT plugin FROM mysql.user WHERE user = %s", [user]) == "caching_sha2_password"
    for _ in range(2):
        assert "42" in evaluate(f"{mysql8.url(db.name, user=user)}?sslMode={mode}").stdout


def test_ways_to_write_a_url(mysql_db):
    server, closed = mysql_db.server, Port()
    login = f"user={server.user}&password={server.password}"
    for url in [
        f"jdbc:mysql://{HOST}:{server.port}/{mysql_db.name}?{login}&useUnicode=true&useCompression=true",
        f"jdbc:mariadb:sequential://{HOST}:{closed},{HOST}:{server.port}/{mysql_db.name}?{login}",
        f"mysql://root@/{mysql_db.name}?socket={server.socket}",
    ]:
        done = evaluate(url, "SELECT DATABASE()")
        assert mysql_db.name in done.stdout, done.stderr


def test_errors_have_no_password(mysql_db):
    address = f"{HOST}:{mysql_db.server.port}"
    for url, cause in {
        f"mysql://ladle:hunter2@{address}/x": "Access denied",
        f"mysql://ladle:hunter2/x@{address}/x": "malformed",
        f"mysql://ladle:hunter2@{address}/x?sslMod=REQUIRED": "unknown parameter",
        f"jdbc:mysql://{address}/x?password=hunter2&sslMode=maybe": "sslMode must be",
        f"jdbc:mysql://{address}/x;user=ladle;password=hunter2": "malformed",
        f"mysql://ladle;password=hunter2@{address}/x": "malformed",
        f"jdbc:mysql://{address}/x?user=ladle;Password=hunter2": "malformed",
    }.items():
        done = evaluate(url)
        assert cause in done.stderr and "hunter2" not in done.stderr


class Impostor:
    """A server without TLS on loopback. It answers the login with `answer`, and keeps all that it is sent."""

    OK = b"\0\0\0\2\0\0\0"

    def __init__(self, answer, wanted=None, plugin=b"mysql_native_password"):
        self.listener = socket.create_server((HOST, 0))
        self.url = f"mysql://me:hunter2@{HOST}:{self.listener.getsockname()[1]}/db"
        self.received = []
        self.thread = threading.Thread(target=self.serve, args=(answer, wanted, plugin))
        self.thread.start()

    def serve(self, answer, wanted, plugin):
        # A client that leaves with a reply unread resets the connection.
        with (
            suppress(ConnectionError),
            self.listener,
            self.listener.accept()[0] as link,
            link.makefile("rb") as incoming,
        ):
            sequence = 0

            def exchange(packet):
                nonlocal sequence
                link.sendall(struct.pack("<I", len(packet) | sequence << 24) + packet)
                header = incoming.read(4)
                if header:
                    sequence = header[3] + 1
                    self.received.append(incoming.read(int.from_bytes(header[:3], "little")))
                return header

            abilities = struct.pack("<HBHHB", 0xF7DF, 45, 2, 0x000F, 21)
            greeting = b"\n8.4.0\0\1\0\0\0saltsalt\0" + abilities + bytes(10) + b"saltsaltsalt\0" + plugin + b"\0"
            reply = exchange(greeting) and answer
            while reply and exchange(reply):
                reply = b"\xfb" + wanted if wanted and self.received[-1].startswith(b"\3") else self.OK

    def heard(self):
        self.thread.join()
        return b"".join(self.received)


@pytest.mark.parametrize("tool", [["eval", "--query", "SELECT 1"], ["list-tables"]])
def test_a_server_gets_no_local_file(tmp_path, tool):
    private = tmp_path / "private"
    private.write_text("for nobody's eyes")
    server = Impostor(Impostor.OK, wanted=bytes(private))
    done = run_ladle(*tool, "--connect", server.url)
    assert done.returncode == 1 and "local" in done.stderr
    assert b"eyes" not in server.heard() and b"" in server.received


def test_a_user_s_own_load_data_reads_no_local_file(mysql_service, mysql_db, tmp_path):
    (tmp_path / "private").write_text("secret\n")
    mysql_db.execute("CREATE TABLE t (s text)")
    reply = mysql_service.post("/queries", {"sql": f"LOAD DATA LOCAL INFILE '{tmp_path}/private' INTO TABLE t"})
    assert "local file" in reply.problem()
    assert mysql_db.rows("SELECT * FROM t") == []


def test_a_server_that_is_not_verified_gets_no_plain_password():
    server = Impostor(b"\xfemysql_clear_password\0")
    assert "VERIFY_IDENTITY" in evaluate(server.url).stderr
    assert b"hunter2" not in server.heard()


@pytest.mark.parametrize("plugin", [b"caching_sha2_password", b"sha256_password"])
def test_a_server_without_tls_gets_no_plain_password_where_tls_is_preferred(plugin):
    server = Impostor(b"\1\4", plugin=plugin)  # asks for the whole password
    evaluate(server.url)
    assert plugin in server.heard() and b"hunter2" not in server.heard()


def test_nothing_is_sent_to_a_server_that_lacks_the_tls_that_is_required():
    server = Impostor(Impostor.OK)
    assert "sslMode" in evaluate(f"{server.url}?sslMode=REQUIRED").stderr
    assert server.heard() == b""


def test_a_server_that_says_nothing_is_given_up():
    with socket.create_server((HOST, 0)) as silent:
        done = evaluate(f"mysql://{HOST}:{silent.getsockname()[1]}/db?connectTimeout=200")
    assert "did not answer in time" in done.stderr
