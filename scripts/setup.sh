# shellcheck shell=bash
# Installing, building and testing, for ./dev and .ci/run. They work in the project's root.

# packages SOURCE TASK...: the names that packages.txt lists.
packages() {
    awk -v source="$1" -v tasks=" ${*:2} " \
        '$1 == source && index(tasks, " " $2 " ") { for (i = 3; i <= NF; i++) print $i }' scripts/packages.txt | sort -u
}

# Runs as root. A package's service starts only if policy-rc.d allows it, so one that forbids it stands meanwhile.
apt_install() (
    set -e
    policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
        trap 'rm -f $policy' EXIT
        printf '#!/bin/sh\nexit 101\n' >$policy
        chmod +x $policy
    fi
    export DEBIAN_FRONTEND=noninteractive
    apt-get -qq update || echo "Some package lists were not updated; trying with those at hand." >&2
    apt-get -qq -o DPkg::Lock::Timeout=600 install --no-install-recommends "$@" >/dev/null
)

# need_debian TASK...: installs the packages that are missing.
need_debian() {
    local name missing=() installed
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt-get here. Going on as if these were installed: $(packages debian "$@" | xargs)" >&2
        return
    fi
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')
    for name in $(packages debian "$@"); do
        grep -qxF "installed $name" <<<"$installed" || missing+=("$name")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    if ((EUID == 0)); then
        apt_install "${missing[@]}"
    else
        sudo bash -c "$(declare -f apt_install); apt_install ${missing[*]}"
    fi
}

# need_conda TASK PURPOSE: sets conda_env to an environment with the task's packages, or says what is skipped and fails.
need_conda() {
    local tool wanted
    conda_env=${LARDER_CONDA_ENV:-$PWD/build/conda/$1}
    wanted=$(packages conda "$1" | xargs)
    [[ -n ${LARDER_CONDA_ENV:-} || $(cat "$conda_env/packages" 2>/dev/null) == "$wanted" ]] && return
    if ! tool=$(type -P micromamba || type -P mamba || type -P conda); then
        echo "Skipping $2: that needs $wanted from conda-forge, and there is no micromamba, mamba or conda." >&2
        [[ ${CI:-} != true ]] || { echo "Nothing may be skipped in CI." >&2; exit 1; }
        return 1
    fi
    echo "Installing $wanted in $conda_env" >&2
    rm -rf "$conda_env"
    # shellcheck disable=SC2086 # a list of names
    "$tool" create --yes --quiet --prefix "$conda_env" --override-channels --channel conda-forge $wanted >&2 || exit
    echo "$wanted" >"$conda_env/packages"
}

# configure KIND: prepares build/KIND.
configure() {
    local options=() checked=(-DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_COMPILER=clang -DCMAKE_C_FLAGS=-O1)
    case $1 in
    asan) options=("${checked[@]}" "-DLARDER_SANITIZE=address,undefined") ;;
    tsan) options=("${checked[@]}" -DLARDER_SANITIZE=thread) ;;
    aarch64) options=(--toolchain "$PWD/cmake/aarch64.cmake" -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-O1) ;;
    esac
    [[ ${CI:-} != true ]] || options+=(-DLARDER_WERROR=ON)
    [[ -e build/$1/CMakeCache.txt ]] || options+=(-G Ninja)
    cmake -S . -B "build/$1" --log-level=WARNING "${options[@]}" >/dev/null
}

# build KIND [CMAKE_BUILD_ARG...]
build() {
    configure "$1"
    cmake --build "build/$1" --parallel "$(nproc)" "${@:2}"
}

# run_tests KIND [MORE_PYTEST_FOLDERS...]. Debian's own Python is the one that sees Debian's Python packages.
run_tests() {
    ctest --test-dir "build/$1" --parallel "$(nproc)" --output-on-failure --no-tests=error
    LARDER=$PWD/build/$1/larder /usr/bin/python3 -m pytest -q -rs tests/cli tests/fault tests/golden "${@:2}"
}

# run_python_tests KIND: the Python package, built for the interpreter that has pandas, Polars, DuckDB and Spark.
run_python_tests() {
    need_conda python "the tests of the Python package" || return 0
    need_debian python
    cmake --log-level=WARNING -DPython_EXECUTABLE="$conda_env/bin/python" "build/$1" >/dev/null
    build "$1" --target larder larder_python
    local settings=("PYTHONPATH=$PWD/build/$1/python" "LARDER=$PWD/build/$1/larder") choice=()
    if [[ $1 == asan ]]; then
        # The interpreter has no sanitizer of its own, and frees little at its end. ASan must find C++'s throw at once.
        settings+=("LD_PRELOAD=$(clang -print-file-name="libclang_rt.asan-$(uname -m).so") $conda_env/lib/libstdc++.so.6"
            ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc)
        choice=(--capture=sys -k "not spark and not pip_installs")
    fi
    env "${settings[@]}" "$conda_env/bin/python" -m pytest -q -rs tests/python "${choice[@]}"
}
