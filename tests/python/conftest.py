"""The package must be importable: installed, or with build/release/python on PYTHONPATH."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import larder
import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def compiled():
    """Builds a cache from a frame, or from CSV text, and opens it."""

    def make(data, path="cache.larder", **options):
        if isinstance(data, str):
            Path("source.csv").write_text(data)
            data = "source.csv"
        larder.build(data, path, **options)
        return larder.open(path)

    return make


@pytest.fixture
def command():
    program = ROOT / os.environ.get("LARDER", "build/release/larder")
    # A command that was built with a sanitizer has its own copy of it.
    start = ["env", "--unset=LD_PRELOAD", program]
    return lambda *words, **more: subprocess.check_output([*start, *words, "--quiet"], text=True, **more)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    import pyspark
    from pyspark.sql import SparkSession

    # Executors get folders under Spark's home, so it is given one of its own.
    folder = tmp_path_factory.mktemp("spark")
    for part in ("bin", "jars", "python"):
        (folder / part).symlink_to(Path(pyspark.__path__[0], part))
    (folder / "RELEASE").touch()
    os.environ.update(SPARK_HOME=str(folder), SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    quick_start = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": quick_start,
        "spark.executor.extraJavaOptions": quick_start,
        "spark.executorEnv.PYTHONPATH": str(Path(larder.__file__).parents[1]),
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.task.maxFailures": "1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.local.dir": str(folder),
    }
    with contextlib.chdir(folder):
        session = SparkSession.builder.config(map=settings).getOrCreate()
    with session:
        yield session
