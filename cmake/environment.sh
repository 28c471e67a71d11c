# Conda environments and virtual environments, for ./run and the CI scripts. Each step checks its own status, because
# `set -e` does not apply in a function that is called as a condition.

# list_packages FILE [PACKAGE...]: FILE's dependencies and the packages named, one a line.
list_packages() {
  sed -n 's/^  - \([^ ]*\).*/\1/p' "$1"
  (($# == 1)) || printf '%s\n' "${@:2}"
}

# create_with_conda ARGUMENT...: `create` from conda-forge, with the first package manager on PATH.
create_with_conda() {
  local manager
  manager=$(type -P micromamba mamba conda | head -n 1) || true
  if [[ -z $manager ]]; then
    echo "cosmobelt needs micromamba, mamba or conda on PATH to install its dependencies. None needs root:" >&2
    echo "see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
    return 1
  fi
  "$manager" create --yes --quiet --override-channels --channel conda-forge "$@"
}

# solve_environment PREFIX FILE [PACKAGE...]: fails if make_environment could not resolve the packages. The dry run
# names another prefix, because `create --yes` may clear an existing one.
solve_environment() {
  local packages
  mapfile -t packages < <(list_packages "${@:2}")
  create_with_conda --dry-run --prefix "$1-dry-run" "${packages[@]}" >&2 && return
  echo "error: the dependencies in $2 cannot be resolved; $1 is unchanged" >&2
  return 1
}

# recover_environment PREFIX: restores the previous environment if its replacement failed or was killed.
recover_environment() {
  [[ -e $1-previous && ! -f $1/.installed ]] || return 0
  rm -rf "$1" && mv "$1-previous" "$1"
}

# make_environment PREFIX FILE [PACKAGE...]: a conda-forge environment with FILE's dependencies and the packages named.
# It is made again only when that list changes, and the previous one is kept until the new one is complete.
make_environment() {
  local prefix=$1 packages
  mapfile -t packages < <(list_packages "${@:2}")
  recover_environment "$prefix" || return
  [[ $(cat "$prefix/.installed" 2>/dev/null) == "${packages[*]}" ]] && return
  echo "Installing dependencies into $prefix" >&2
  if [[ -e $prefix ]]; then
    # Conda environments cannot be relocated, so the previous one moves and the new one is made at its final path.
    solve_environment "$@" && rm -rf "$prefix-previous" && mv "$prefix" "$prefix-previous" || return
  fi
  if ! create_with_conda --prefix "$prefix" "${packages[@]}"; then
    rm -rf "$prefix"
    recover_environment "$prefix"
    return 1
  fi
  echo "${packages[*]}" >"$prefix/.installed" || return
  rm -rf "$prefix-previous" || true # NFS keeps files that running jobs have open
}

# make_venv VENV PREFIX [PIP ARGUMENT...]: Python packages on top of those of the environment in PREFIX.
make_venv() {
  [[ $1/pyvenv.cfg -nt $2/.installed ]] || "$2/bin/python" -m venv --clear --system-site-packages "$1"
  PATH=$2/bin:$PATH CC=gcc CXX=g++ "$1/bin/pip" install --quiet --disable-pip-version-check "${@:3}"
}
