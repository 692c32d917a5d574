# Sourced by the other scripts. Each function installs what this machine lacks, and says so.
# shellcheck shell=bash

say() { printf '\033[1m==> %s\033[0m\n' "$*" >&2; }

has() { command -v "$1" >/dev/null 2>&1; }

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# install_package DEBIAN_PACKAGES HOMEBREW_PACKAGES
install_package() {
  if has apt-get; then
    say "Installing $1 with apt-get"
    [ -n "${apt_is_fresh:-}" ] || as_root apt-get update -qq || return
    apt_is_fresh=1
    # shellcheck disable=SC2086
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $1 >&2
  elif has brew; then
    say "Installing $2 with Homebrew"
    # shellcheck disable=SC2086
    brew install $2 >&2
  else
    say "Install $1 with your package manager, then run this again."
    return 1
  fi
}

# need PROGRAM DEBIAN_PACKAGES HOMEBREW_PACKAGES
need() { has "$1" || install_package "$2" "$3"; }

need_build_tools() {
  has cargo || { say "Install Rust first: https://rustup.rs"; return 1; }
  need cc build-essential gcc
  need make build-essential make
  need perl perl perl
  if [ ! -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ]; then
    say "Installing Rust's wasm32 target"
    rustup target add wasm32-unknown-unknown
  fi
}

need_redis() { need redis-server redis-server redis; }

need_postgres() {
  # Neither Debian nor Homebrew puts the server's programs on the PATH.
  if has brew; then PATH="$(brew --prefix)/opt/postgresql@17/bin:$PATH"; fi
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || need initdb postgresql postgresql@17
}

need_mariadb() {
  PATH="$PATH:/usr/sbin"
  need mariadbd "mariadb-server mariadb-client" mariadb
}

need_browser() {
  if ! has node || [ "$(node -p 'parseInt(process.versions.node)')" -lt 20 ]; then
    need_python
    say "Installing Node.js 22 into target/node"
    [ -x target/node/bin/node ] || target/python/bin/nodeenv --node=22.12.0 target/node >&2
    PATH="$PWD/target/node/bin:$PATH"
  fi
  need npm npm node
  if [ ! end2end/node_modules/.package-lock.json -nt end2end/package-lock.json ]; then
    say "Installing the browser tests' packages"
    npm --prefix end2end ci >&2
  fi
  if [ -z "${CHROMIUM_BIN:-}" ] && ! has chromium && ! has chromium-browser && ! has google-chrome &&
    [ ! -d "/Applications/Google Chrome.app" ] && [ ! -d /Applications/Chromium.app ]; then
    install_package "chromium fonts-dejavu-core" "--cask google-chrome"
  fi
}

# The benchmarks' peers and linters, in target/python.
need_python() {
  need python3 python3 python
  if ! cmp -s bench/requirements.txt target/python/requirements.txt; then
    python3 -c 'import ensurepip' 2>/dev/null || install_package python3-venv python
    say "Installing Python packages into target/python"
    python3 -m venv target/python
    target/python/bin/pip install --quiet --disable-pip-version-check -r bench/requirements.txt
    cp bench/requirements.txt target/python/
  fi
}
