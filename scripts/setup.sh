# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing on Debian or Ubuntu, and builds the tree.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_packages=(gcc libc6-dev cmake make libopenmpi-dev openmpi-bin libhdf5-dev zlib1g-dev libcsv-dev
    libjansson-dev libnetcdf-dev libdeflate-dev)

# The Python that Debian's python3-* packages are for, which need not be the first on PATH.
if [[ ! ${PYTHON:-} ]]; then
    PYTHON=python3
    ! command -v dpkg-query >/dev/null || PYTHON=/usr/bin/python3
fi

apt_get() {
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

# Installs those of the named packages that are missing. Other systems must have the equivalents.
install_packages() {
    local package missing=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so these are taken to be installed: $*" >&2
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        echo "That needs root, and there is no sudo. As root: apt-get install ${missing[*]}" >&2
        return 1
    fi
    apt_get update || echo "Going on with the package lists that there are." >&2
    apt_get install -y --no-install-recommends "${missing[@]}"
}

install_build_packages() {
    install_packages "${build_packages[@]}" "$@"
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
    cmake -S "$root" -B "$@" --log-level=WARNING --no-warn-unused-cli
}

# build FOLDER [CMAKE_OPTION...]
build() {
    echo "Building in $1"
    configure "$@" -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF
    cmake --build "$1" --parallel "$(nproc)"
}
