# shellcheck shell=bash
# What the scripts install. Sourced from the top of the checkout.

# shellcheck disable=SC2034  # Used by the scripts that source this.
build_packages=(
  build-essential cmake ninja-build pkg-config
  ocl-icd-opencl-dev opencl-clhpp-headers pocl-opencl-icd
  libcctz-dev libcli11-dev libcpp-httplib-dev libexpat1-dev libfmt-dev libisal-dev libjpeg-dev libpng-dev
  libsimdjson-dev libsndfile1-dev libstb-dev libstemmer-dev libutf8proc-dev libxxhash-dev libzip-dev
  libzstd-dev nlohmann-json3-dev tzdata
)
# shellcheck disable=SC2034  # Likewise.
test_packages=(doctest-dev librapidcheck-dev libboost-dev libclblast-dev fish zsh groff-base locales)
# shellcheck disable=SC2034  # Likewise. Only jobs of several ranks need these.
mpi_packages=(libopenmpi-dev openmpi-bin)

# Installs those of the given Debian packages that are missing.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; going on as if the equivalents of these were installed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  # One broken source among the user's own should not stop an install that does not need it.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# Makes the virtual environment $1, with the Python packages that the file $2 lists.
install_python_packages() {
  install_packages python3 python3-dev python3-venv
  [[ -x $1/bin/pip ]] || python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$2"
}

# Makes build/python, which builds and tests the Python package, and sets python_options to CMake's flags for that.
prepare_python() {
  install_python_packages build/python tests/requirements.txt
  local site=("$PWD"/build/python/lib/python3*/site-packages)  # It has NVIDIA's headers and NVRTC too.
  # shellcheck disable=SC2034  # For the caller.
  python_options=(-DEQUIRUN_PYTHON=ON "-DPython_EXECUTABLE=$PWD/build/python/bin/python" "-DCMAKE_PREFIX_PATH=${site[0]}")
}

# The next three put other vendors' tools under build/vendors, where no other test finds them as drivers.
install_amd_compiler() {
  install_packages clang-22 || install_packages clang-19 || return  # The linters need the first too.
  # Debian's own libraries are too old for gfx942 and gfx1100.
  [[ -d build/vendors/rocm/lib/amdgcn ]] ||
    micromamba create --quiet --yes --prefix "$PWD/build/vendors/rocm" --channel conda-forge --no-deps rocm-device-libs=6.4
}

install_intel_compiler() {
  install_packages libigc1 libigdfcl1 || return
  [[ -x build/vendors/ocloc/usr/bin/ocloc ]] || (
    mkdir -p build/vendors/ocloc && cd build/vendors/ocloc &&
      apt-get download -qq -o APT::Sandbox::User="$(id -un)" intel-opencl-icd && dpkg --extract ./*.deb . && rm ./*.deb
  )
}

# Needs prepare_python.
install_intel_cpu_runtime() {
  [[ -f build/vendors/intel-cpu/lib/libintelocl.so ]] ||
    build/python/bin/pip install --quiet --disable-pip-version-check --prefix build/vendors/intel-cpu \
      'intel-opencl-rt>=2026.2,<2027' 'intel-cmplr-lib-rt>=2026.2,<2027'
}
