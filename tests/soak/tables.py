"""Tables that keep changing, and a record of every state that they have been in."""

from decimal import Decimal
from typing import NamedTuple

BUCKETS = 3
FIRST_ROWS = 1500
# What the writer does to each table, which is as much as the table's refresh method can see.
TABLES = {
    "events": ("insert",),
    "accounts": ("update",) * 9 + ("insert",),
    "orders": ("insert", "update", "rekey", "delete"),
    "items": ("insert", "update", "rekey", "delete"),
}


class Row(NamedTuple):
    id: int
    bucket: int
    version: int
    amount: Decimal
    note: str | None


def digests(rows):
    """A sum for each bucket, whatever the order of the rows."""
    sums = [0] * BUCKETS
    for row in rows:
        sums[row.bucket] += hash(row)
    return sums


class Source:
    """One database. Each transaction of its writer changes all the tables, and makes their next version."""

    def __init__(self, name, database, proxy, random):
        self.name, self.database, self.proxy = name, database, proxy
        self.version = 0
        self._random = random
        self._writer = database.connect()
        self._last_id = FIRST_ROWS
        self._rows, self._history = {}, {}
        for table in TABLES:
            self.create(table, key="PRIMARY KEY")
            rows = [self._new_row(number) for number in range(1, FIRST_ROWS + 1)]
            database.insert(f"{table} ({', '.join(Row._fields)})", rows)
            self._rows[table] = {row.id: row for row in rows}
            self._history[table] = [digests(rows)]

    def create(self, table, key=""):
        self.database.execute(
            f"CREATE TABLE {table} (id bigint {key}, bucket int, version int, amount decimal(12,2), note text,"
            f" changed {self.timestamp} NOT NULL DEFAULT current_timestamp(6))"
        )

    def write(self, before_commit):
        with self._writer.cursor() as cursor:
            for table, verbs in TABLES.items():
                sums = list(self._history[table][-1])
                for verb in self._random.choices(verbs, k=1 if table == "events" else 6):
                    for sign, row in zip((-1, 1), self._change(cursor, table, verb), strict=True):
                        if row:
                            sums[row.bucket] += sign * hash(row)
                self._history[table].append(sums)
        before_commit()
        self._writer.commit()
        self.version += 1

    def versions(self, table, rows, since, bucket=None):
        """Those from `since` on in which the table, or one bucket of it, had just these rows."""
        found = digests(rows)
        return {
            version
            for version, sums in enumerate(self._history[table][since:], since)
            if found == [total if bucket in (None, number) else 0 for number, total in enumerate(sums)]
        }

    def present_rows(self, table):
        return list(self._rows[table].copy().values())

    def query(self, statement):
        """On a connection of its own, so from any thread."""
        with self.database.connect(autocommit=True) as connection, connection.cursor() as cursor:
            cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def read(self, table):
        return [Row(*row) for row in self.query(f"SELECT {', '.join(Row._fields)} FROM {table}")]

    def _new_row(self, number):
        random = self._random
        # PostgreSQL stores the longest apart, and leaves it out of the log of an update.
        notes = [None, "", f'"größe", 😀 {number}', random.randbytes(20).hex(), random.randbytes(2000).hex()]
        [note] = random.choices(notes, (10, 5, 40, 44, 1))
        amount = Decimal(random.randint(-(10**9), 10**9)).scaleb(-2)
        return Row(number, random.randrange(BUCKETS), self.version + 1, amount, note)

    def _change(self, cursor, table, verb):
        """Returns the row as it was and as it is."""
        rows = self._rows[table]
        self._last_id += 1
        new = self._new_row(self._last_id)
        old = None if verb == "insert" else rows.pop(self._random.choice(list(rows)))
        if verb == "delete":
            cursor.execute(f"DELETE FROM {table} WHERE id = %s", [old.id])
            return old, None
        if old:
            new = new._replace(id=new.id if verb == "rekey" else old.id, note=old.note)
            columns = "id = %s, bucket = %s, version = %s, amount = %s, changed = current_timestamp(6)"
            cursor.execute(f"UPDATE {table} SET {columns} WHERE id = %s", [*new[:4], old.id])
        else:
            cursor.execute(f"INSERT INTO {table} ({', '.join(Row._fields)}) VALUES (%s, %s, %s, %s, %s)", new)
        rows[new.id] = new
        return old, new


class PostgresSource(Source):
    timestamp, sleep = "timestamptz", "pg_sleep"

    def sessions(self):
        """Ladle's, each as its id and what it does."""
        where = "datname = current_database() AND application_name LIKE 'ladle%'"
        return self.query(f"SELECT pid, state, query FROM pg_stat_activity WHERE {where}")

    def end_session(self, number):
        self.query(f"SELECT pg_terminate_backend({number})")

    def leftovers(self):
        slots = "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()"
        return self.query(f"{slots} UNION ALL SELECT pubname FROM pg_publication")


class MariaSource(Source):
    timestamp, sleep = "datetime(6)", "sleep"

    def sessions(self):
        where = f"user = '{self.database.server.user}' AND db = database()"
        return self.query(f"SELECT id, command, info FROM information_schema.processlist WHERE {where}")

    def end_session(self, number):
        self.query(f"BEGIN NOT ATOMIC DECLARE CONTINUE HANDLER FOR 1094 BEGIN END; KILL {number}; END")

    def leftovers(self):
        return [name for name in self.database.all_tables() if name.startswith("_ladle_") and name != "_ladle_commits"]
