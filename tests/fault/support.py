"""What the fault tests share. LARDER names the command, and LARDER_THOROUGH=1 asks for the long forms."""

import os
import subprocess
from pathlib import Path

LARDER = Path(os.environ.get("LARDER", Path(__file__).resolve().parents[2] / "build/release/larder")).resolve()
THOROUGH = os.environ.get("LARDER_THOROUGH") == "1"
CAUSES = {
    "memory": "memory",
    "map": "memory",
    "open": "Too many open files",
    "stat": "Input/output error",
    "read": "Input/output error",
    "write": "No space left",
    "sync": "Input/output error",
    "link": "No space left",
    "rename": "Input/output error",
    "thread": "thread",
}


def larder(folder, line, status=0, program=(LARDER,), **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120, **options}
    done = subprocess.run([*program, *line.split()], cwd=folder, text=True, check=False, **options)
    assert status is None or done.returncode == status, done.stderr
    return done


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def table(header, rows):
    return "".join(f"{line}\n" for line in [header, *rows])


def spread(count, most):
    return (
        range(1, count + 1) if THOROUGH or count <= most else [1 + i * (count - 1) // (most - 1) for i in range(most)]
    )
