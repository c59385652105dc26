"""Installs the release build outside the checkout, and uses it as others would."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/release"
CONSUMER = Path(__file__).parent / "consumer"
QUICK_BUILD = ["-G", "Ninja", "-DCMAKE_BUILD_TYPE=None", "-DLARDER_BUILD_TESTS=OFF", "-DCMAKE_INSTALL_LIBDIR=lib"]


def run(*command, **environment):
    done = subprocess.run(
        [str(word) for word in command],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_and_install(source, folder, *options, **environment):
    run("cmake", "-S", source, "-B", folder / "build", *QUICK_BUILD, *options, **environment)
    run("cmake", "--build", folder / "build", **environment)
    run("cmake", "--install", folder / "build", "--prefix", folder / "prefix")
    return folder / "prefix"


def check_demo(prefix):
    shown = run(prefix / "share/larder/examples/demo/run", PATH=f"{prefix}/bin:/usr/bin:/bin")
    assert '0001,JAM-07,2,EUR,2024-03-01,"Jam, damson",3.10,1.168\n' in shown
    assert "0002,tea-01,1,USD,2024-03-03,Earl Grey tea,4.20,1.266\n" in shown
    assert shown.endswith("order,sku,quantity,currency,ordered\n0003,FIG-44,6,EUR,2024-03-04\n")


def check_consumer(prefix, folder):
    run("cmake", "-S", CONSUMER, "-B", folder, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", folder)
    for program in ("with_shared", "with_static"):
        assert run(folder / program, folder / "colours.larder") == "green\n"
    assert "liblarder.so.0" in run("readelf", "-d", folder / "with_shared")
    assert "liblarder" not in run("readelf", "-d", folder / "with_static")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after installing, so that nothing can depend on where it was put."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_installed_command_runs_the_demo(prefix):
    check_demo(prefix)


def test_manual_and_completions_are_installed(prefix):
    pages = {page.name for page in prefix.glob("share/man/man?/*")}
    assert "larder.1" in pages
    assert pages == {source.stem for source in ROOT.glob("docs/man/*.scd")}
    for name in (
        "bash-completion/completions/larder",
        "zsh/site-functions/_larder",
        "fish/vendor_completions.d/larder.fish",
    ):
        assert "larder" in (prefix / "share" / name).read_text()


def test_shared_library_exports_the_header_and_no_more(prefix):
    declared = set(re.findall(r"^LARDER_API [^(]*?(\w+)\(", (prefix / "include/larder.h").read_text(), re.MULTILINE))
    listed = run("nm", "--dynamic", "--defined-only", "--just-symbols", next(prefix.rglob("liblarder.so.0"))).split()
    assert "larder_find" in declared
    assert set(listed) == {"LARDER_0", *(f"{name}@@LARDER_0" for name in declared)}


def test_static_library_keeps_to_its_prefixes(prefix):
    names = run("nm", "--extern-only", "--defined-only", "--just-symbols", next(prefix.rglob("liblarder.a"))).split()
    assert "larder_find" in names
    assert [name for name in names if not name.startswith(("larder_", "lrd_"))] == []


def test_find_package(prefix, tmp_path):
    check_consumer(prefix, tmp_path)


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(prefix, tmp_path, static):
    folder = next(prefix.rglob("larder.pc")).parent
    flags = run("pkg-config", "--cflags", "--libs", *["--static"] * static, "larder", PKG_CONFIG_PATH=folder)
    run("g++", CONSUMER / "main.cc", *shlex.split(flags), *["-static"] * static, "-o", tmp_path / "program")
    assert run(tmp_path / "program", tmp_path / "colours.larder", LD_LIBRARY_PATH=folder.parent) == "green\n"


def test_one_version_everywhere(prefix):
    version = run("pkg-config", "--modversion", next(prefix.rglob("larder.pc"))).strip()
    assert f'#define LARDER_VERSION "{version}"' in (prefix / "include/larder.h").read_text()
    assert version in run(prefix / "bin/larder", "--version")


def test_command_starts_with_only_the_c_library(prefix):
    assert re.findall(r"NEEDED.*\[(lib.*)\]", run("readelf", "-d", prefix / "bin/larder")) == ["libc.so.6"]


def test_library_builds_with_only_its_own_dependencies(tmp_path):
    for name in ("libzstd", "libxxhash", "libutf8proc"):
        (tmp_path / f"{name}.pc").symlink_to(run("pkg-config", "--path", name).strip())
    prefix = build_and_install(ROOT, tmp_path, "-DLARDER_BUILD_COMMAND=OFF", PKG_CONFIG_LIBDIR=tmp_path)
    assert not (prefix / "bin").exists()
    check_consumer(prefix, tmp_path / "consumer")


def test_debian_package(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("larder_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    for library in ("libc6", "libexpat", "libisal", "libodbc", "libzip", "libzstd"):
        assert library in depends
    run("dpkg-query", "--show", *(each.split()[0] for each in depends.split(",")))
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    notices = list((tmp_path / "root/usr/share/doc/larder/notices").iterdir())
    for library in ("hiredis", "lmdb", "utf8proc", "xxhash", "yajl", "zlib", "zstd"):
        (notice,) = (each for each in notices if library in each.name)
        assert "copyright" in notice.read_text().lower()
    check_demo(tmp_path / "root/usr")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_clone_builds_installs_and_runs_the_demo(tmp_path):
    run("git", "clone", "--quiet", ROOT.as_uri(), tmp_path / "clone")
    check_demo(build_and_install(tmp_path / "clone", tmp_path))
