"""A real MIT KDC, with every file of Kerberos in a directory of its own."""

import itertools
import os
from pathlib import Path
from typing import Self

from .process import HOST, Daemon, DaemonServer, Port, install, listens, run

REALM = "LADLE.TEST"
# The name in the servers' principals and certificates.
SERVER = "localhost"


class Kdc(DaemonServer):
    """`env` points a client at it, and `java_options` a JVM."""

    def __init__(self) -> None:
        super().__init__("kdc")
        self.port = Port()
        self._numbers = itertools.count(1)
        self.env = {
            "KRB5_CONFIG": str(self.directory / "krb5.conf"),
            "KRB5_KDC_PROFILE": str(self.directory / "kdc.conf"),
            "KRB5CCNAME": f"FILE:{self.directory}/no-cache",
            "KRB5_KTNAME": f"FILE:{self.directory}/no-keytab",
            "KRB5_CLIENT_KTNAME": f"FILE:{self.directory}/no-keytab",
            "KRB5RCACHEDIR": str(self.directory),
        }
        self.java_options = [f"-Djava.security.krb5.conf={self.env['KRB5_CONFIG']}"]
        self._env = {**os.environ, **self.env, "PATH": f"{os.environ['PATH']}:/usr/sbin"}

    def start(self) -> Self:
        """Also after stop(), with the same principals."""
        if not self.daemon:
            install("kerberos")
            self._configure()
            run(["kdb5_util", "create", "-s", "-W", "-r", REALM, "-P", "only for tests"], env=self._env)
        self.daemon = Daemon(["krb5kdc", "-n"], self.directory / "kdc.out", env=self._env)
        self.daemon.wait_ready(lambda: listens(self.port), "the KDC")
        return self

    def stop(self) -> None:
        assert self.daemon
        self.daemon.stop()

    def keytab(self, *principals: str, life: int = 36000, renewable: int = 0) -> Path:
        """The keytab of these principals, which are made on first use. Their tickets last `life` seconds."""
        path = self.directory / ("+".join(principals).replace("/", "_") + ".keytab")
        if not path.exists():
            limits = f'-maxlife "{life} seconds" -maxrenewlife "{renewable} seconds"'
            script = "".join(f"addprinc -randkey {limits} {p}\nktadd -norandkey -k {path} {p}\n" for p in principals)
            run(["kadmin.local"], env=self._env, stdin=script)
        return path

    def kinit(self, principal: str, *options: str, cache: Path | None = None) -> Path:
        """Logs in, to a new ticket cache unless one is given."""
        cache = cache or self.directory / f"cache-{next(self._numbers)}"
        run(["kinit", *options, "-k", "-t", self.keytab(principal), "-c", cache, principal], env=self._env)
        return cache

    def tickets_granted(self, principal: str) -> int:
        """How many ticket-granting tickets it has got, by login or renewal."""
        lines = (self.directory / "kdc.log").read_text().splitlines()
        return sum("ISSUE" in line and f" {principal}@{REALM} for krbtgt/" in line for line in lines)

    def curl(self, principal: str, *args: str | Path) -> str:
        """Runs curl with SPNEGO."""
        env = {**self._env, "KRB5CCNAME": str(self.kinit(principal))}
        return run(["curl", "-sS", "--fail-with-body", "--noproxy", "*", "--negotiate", "-u", ":", *args], env=env)

    def _configure(self) -> None:
        (self.directory / "krb5.conf").write_text(
            f"[libdefaults]\n default_realm = {REALM}\n dns_lookup_kdc = false\n dns_lookup_realm = false\n"
            ' dns_canonicalize_hostname = false\n rdns = false\n qualify_shortname = ""\n udp_preference_limit = 1\n'
            f"[realms]\n {REALM} = {{\n  kdc = {HOST}:{self.port}\n }}\n"
            f"[domain_realm]\n {SERVER} = {REALM}\n"
        )
        (self.directory / "kdc.conf").write_text(
            f"[realms]\n {REALM} = {{\n"
            f"  kdc_listen = {HOST}:{self.port}\n  kdc_tcp_listen = {HOST}:{self.port}\n"
            f"  database_name = {self.directory}/principals\n  key_stash_file = {self.directory}/stash\n"
            f"  acl_file = {self.directory}/acl\n  max_renewable_life = 1d\n }}\n"
            f"[logging]\n default = FILE:{self.directory}/kdc.log\n"
        )
