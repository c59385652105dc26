"""Fixtures for tests that run the real command. LARDER names it; the default is the release build."""

import contextlib
import os
import subprocess
from pathlib import Path

import databases
import pytest
from redis_server import RedisServer

ROOT = Path(__file__).resolve().parents[2]


DRIVER_LEAKS = ROOT / "tests/cli/driver_leaks.txt"
os.environ["LSAN_OPTIONS"] = f"print_suppressions=0:suppressions={DRIVER_LEAKS}:{os.environ.get('LSAN_OPTIONS', '')}"


class Larder:
    """Runs the command in a scratch folder, and checks its exit status."""

    def __init__(self, folder):
        self.folder = folder
        self.path = str(Path(os.environ.get("LARDER", ROOT / "build/release/larder")).resolve())

    def __call__(self, *arguments, status=0, stdin=b"", env=None, timeout=120):
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            cwd=self.folder,
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            env={**os.environ, **(env or {})},
            timeout=timeout,
            check=False,
        )
        # Decoded here, because text mode would hide a stray CR.
        done.out = done.stdout.decode(errors="surrogateescape")
        done.err = done.stderr.decode(errors="surrogateescape")
        assert "Sanitizer" not in done.err and "runtime error:" not in done.err, done.err
        assert status is None or done.returncode == status, done.err
        return done

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, name):
        return (self.folder / name).read_bytes().decode()


@pytest.fixture
def larder(tmp_path):
    return Larder(tmp_path)


@pytest.fixture
def shared_data():
    folder = Path(os.environ.get("LARDER_TEST_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip(f"the public test data is not at {folder}")
    return folder


@pytest.fixture(scope="session")
def postgresql_server():
    with databases.PostgreSQL() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb_server():
    with databases.MySQL() if databases.IS_MYSQL else databases.MariaDB() as server:
        yield server


@pytest.fixture
def postgresql(postgresql_server):
    with contextlib.closing(postgresql_server.database()) as empty:
        yield empty


@pytest.fixture
def mariadb(mariadb_server):
    with contextlib.closing(mariadb_server.database()) as empty:
        yield empty


@pytest.fixture
def sqlite(tmp_path):
    with contextlib.closing(databases.sqlite_database(tmp_path / "t.sqlite")) as empty:
        yield empty


@pytest.fixture(params=["postgresql", "mariadb", "sqlite"])
def database(request):
    """Each of the three in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def redis(monkeypatch):
    """A server of the test's own. Its password is in the environment."""
    with RedisServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(params=["postgresql", "mariadb"])
def server_database(request):
    return request.getfixturevalue(request.param)
