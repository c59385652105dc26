"""Real databases for tests and benchmarks: PostgreSQL and MariaDB on loopback in a temporary folder, and SQLite.

larder reaches them through ODBC. Tests set them up and check them through each one's own Python client, so that a
fault in an ODBC driver cannot hide itself.
"""

import contextlib
import itertools
import os
import re
import select
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from pathlib import Path

import psycopg2
import pymysql

USER = "larder"
PASSWORD = "s3cret-Pa55word"
START_SECONDS = 120
IS_MYSQL = bool(os.environ.get("LARDER_MYSQLD"))
DRIVERS = Path("/etc/odbcinst.ini")


class Database:
    """One empty database, which larder knows as `db:t` when it is given `env`."""

    def __init__(self, kind, connection_string, connect):
        self.kind = kind
        self.connection_string = connection_string
        self.env = {"LARDER_DB_T": connection_string}
        self.connect = connect
        self.connection = connect()

    def __call__(self, statement, *values):
        """Runs and commits one statement, with %s for each value, and returns its rows as a list of tuples."""
        if IS_MYSQL and self.kind == "mariadb" and re.match(r"CREATE TABLE .* (uuid|inet6)\b", statement):
            raise unittest.SkipTest("MySQL has no such type")
        cursor = self.connection.cursor()
        if values:
            cursor.execute(self._marks(statement), values)
        else:
            cursor.execute(statement)
        return list(cursor.fetchall()) if cursor.description else []

    def insert(self, table, rows):
        rows = list(rows)
        marks = "(" + ",".join(["%s"] * len(rows[0])) + ")"
        step = 2000 // len(rows[0])
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            self(f"INSERT INTO {table} VALUES {','.join([marks] * len(some))}", *itertools.chain(*some))

    def tables(self):
        if self.kind == "sqlite":
            found = self("SELECT name FROM sqlite_master WHERE type = 'table'")
        else:
            current = "current_schema()" if self.kind == "postgresql" else "database()"
            found = self(f"SELECT table_name FROM information_schema.tables WHERE table_schema = {current}")
        return sorted(name for (name,) in found)

    def env_of_user(self, privileges, table, limits=""):
        """For a new account on a server, which has only these privileges."""
        [(name,)] = self("SELECT current_schema()" if self.kind == "postgresql" else "SELECT database()")
        if self.kind == "postgresql":
            self(f"CREATE USER {name} PASSWORD '{PASSWORD}'; GRANT USAGE ON SCHEMA {name} TO {name}")
        else:
            self(f"CREATE USER {name} IDENTIFIED BY '{PASSWORD}' {limits}")
        self(f"GRANT {privileges} ON {table} TO {name}")
        return {"LARDER_DB_T": self.connection_string.replace(f"UID={USER}", f"UID={name}")}

    def close(self):
        self.connection.close()

    def _marks(self, statement):
        return statement.replace("%s", "?") if self.kind == "sqlite" else statement


def sqlite_database(path):
    def connect():
        return sqlite3.connect(path, isolation_level=None, timeout=60, check_same_thread=False)

    database = Database("sqlite", f"Driver=SQLite3;Database={path}", connect)
    database("VACUUM")  # makes the file
    return database


class Server:
    """A context manager. Neither server runs as root, so root runs it as its package's account."""

    kind = account = driver = ""
    stop_signal = signal.SIGKILL

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=f"larder-{self.kind}-")))
            self.run_as = {}
            if os.geteuid() == 0:
                shutil.chown(self.folder, self.account)
                self.run_as = {"user": self.account, "group": self.account, "extra_groups": []}
            with socket.create_server(("127.0.0.1", 0)) as probe:
                self.port = probe.getsockname()[1]
            self.log = stack.enter_context(open(self.folder / "log", "wb"))
            self.process = self.spawn(self.initialise())
            stack.callback(self.process.wait)
            stack.callback(self.process.send_signal, self.stop_signal)
            self.admin = stack.enter_context(contextlib.closing(self.wait_until_ready()))
            self.numbers = itertools.count()
            self.stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self.stack.close()

    def spawn(self, command):
        return subprocess.Popen(command, cwd=self.folder, stdout=self.log, stderr=self.log, **self.run_as)

    def run(self, command):
        assert self.spawn(command).wait() == 0, (self.folder / "log").read_text()

    def wait_until_ready(self):
        deadline = time.monotonic() + START_SECONDS
        while True:
            try:
                return self.connect(None)
            except (psycopg2.OperationalError, pymysql.OperationalError):
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((self.folder / "log").read_text()) from None
                time.sleep(0.05)

    def database(self):
        """Makes a new, empty database."""
        name = f"test{next(self.numbers)}"
        self.admin.cursor().execute(f"{self.create} {name}")
        return Database(self.kind, self.connection_string(name), lambda: self.connect(name))


class PostgreSQL(Server):
    """Its time zone, date style and float digits are awkward on purpose: larder must not depend on them."""

    kind, account = "postgresql", "postgres"
    create = "CREATE SCHEMA"  # many times quicker than a database
    stop_signal = signal.SIGQUIT

    def __enter__(self):
        """Debian's CommLog=1 has the driver leave a file in /tmp for each process, whatever a connection says."""
        super().__enter__()
        (self.folder / "odbcinst.ini").write_text(DRIVERS.read_text().replace("CommLog=1", "CommLog=0"))
        os.environ["ODBCSYSINI"] = str(self.folder)
        self.stack.callback(os.environ.pop, "ODBCSYSINI", None)
        return self

    def initialise(self):
        programs = max(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: float(path.parent.name))
        secret = self.folder / "password"
        secret.write_text(PASSWORD)
        secret.chmod(0o644)
        access = [f"--username={USER}", f"--pwfile={secret}", "--auth=md5"]
        self.run([programs / "initdb", "--pgdata=data", *access, "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"])
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories=", "fsync=off"]
        settings += ["timezone=Asia/Kolkata", "datestyle=ISO,DMY", "extra_float_digits=0", "max_connections=200"]
        return [programs / "postgres", "-D", "data", *(f"--{setting}" for setting in settings)]

    def connect(self, name):
        connection = psycopg2.connect(
            host="127.0.0.1",
            port=self.port,
            user=USER,
            password=PASSWORD,
            dbname="postgres",
            options=f"-c search_path={name or 'public'} -c extra_float_digits=3",
        )
        connection.autocommit = True
        return connection

    def connection_string(self, name):
        return (
            f"Driver=PostgreSQL Unicode;Server=127.0.0.1;Port={self.port};Database=postgres;"
            f"UID={USER};PWD={PASSWORD};ConnSettings=SET search_path TO {name}"
        )


class MariaDB(Server):
    """Its time zone and lax sql_mode are awkward on purpose: larder must not depend on them."""

    kind, account = "mariadb", "mysql"
    create = "CREATE DATABASE"

    def initialise(self):
        settings = ["--no-defaults", f"--datadir={self.folder}/data", "--innodb-log-file-size=16M"]
        # A starting server deletes the temporary tables in its tmpdir, whoever made them.
        settings += [f"--tmpdir={self.folder}"]
        settings += ["--innodb-flush-log-at-trx-commit=0", "--innodb-flush-method=nosync", "--debug-no-sync"]
        self.run(["mariadb-install-db", *settings, "--skip-test-db"])
        script = self.folder / "init.sql"
        script.write_text(f"GRANT ALL ON *.* TO {USER}@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n")
        script.chmod(0o644)
        settings += ["--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={self.folder}/socket"]
        settings += ["--skip-name-resolve", f"--init-file={script}", "--character-set-server=utf8mb4"]
        return ["/usr/sbin/mariadbd", *settings, "--default-time-zone=+05:30", "--sql-mode="]

    def connect(self, name):
        return pymysql.connect(
            host="127.0.0.1",
            port=self.port,
            user=USER,
            password=PASSWORD,
            database=name,
            charset="utf8mb4",
            autocommit=True,
            sql_mode="ANSI_QUOTES,STRICT_ALL_TABLES",
        )

    def connection_string(self, name):
        return f"Driver=MariaDB Unicode;Server=127.0.0.1;Port={self.port};Database={name};UID={USER};PWD={PASSWORD}"


class MySQL(MariaDB):
    """Stands in for MariaDB when LARDER_MYSQLD names MySQL's server. It is reached through MariaDB's driver."""

    def initialise(self):
        settings = [os.environ["LARDER_MYSQLD"], "--no-defaults", f"--datadir={self.folder}/data"]
        settings += [f"--tmpdir={self.folder}", "--innodb-flush-log-at-trx-commit=0", "--innodb-flush-method=nosync"]
        self.run([*settings, "--initialize-insecure"])
        script = self.folder / "init.sql"
        script.write_text(
            f"CREATE USER {USER}@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
            f"GRANT ALL ON *.* TO {USER}@'127.0.0.1' WITH GRANT OPTION;\n"
        )
        script.chmod(0o644)
        settings += ["--bind-address=127.0.0.1", f"--port={self.port}", f"--socket={self.folder}/socket"]
        settings += ["--skip-name-resolve", f"--init-file={script}", "--mysqlx=off", "--skip-log-bin"]
        return [*settings, "--default-time-zone=+05:30", "--sql-mode="]


class Relay:
    """A context manager that stands between larder and a database, and hangs up once `limit` bytes have passed."""

    def __init__(self, database, limit):
        self.left = limit
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = int(re.search(r"Port=(\d+)", database.connection_string)[1])
        own_port = self.listener.getsockname()[1]
        self.env = {"LARDER_DB_T": database.connection_string.replace(f"Port={self.port}", f"Port={own_port}")}

    def __enter__(self):
        threading.Thread(target=self.accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.carry, args=(self.listener.accept()[0],), daemon=True).start()

    def carry(self, client):
        with contextlib.suppress(OSError), client, socket.create_connection(("127.0.0.1", self.port)) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                for sender in select.select([client, server], [], [])[0]:
                    chunk = sender.recv(4096)
                    self.left -= len(chunk)
                    if not chunk or self.left < 0:
                        return
                    (server if sender is client else client).sendall(chunk)


if __name__ == "__main__":
    # For the benchmarks: prints a connection string and the folder of the drivers' list, and serves until EOF.
    with PostgreSQL() as running:
        print(running.database().connection_string, running.folder, sep="\n", flush=True)
        sys.stdin.read()
