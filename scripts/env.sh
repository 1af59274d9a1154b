# shellcheck shell=bash
# Where tools and build output live. Sourced by every script.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export ROOT
export QUORATE_CACHE=${QUORATE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/quorate}
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$QUORATE_CACHE/target}

# The pinned Rust comes last: it builds the host only on a machine that has no other.
case :$PATH: in
    *":$QUORATE_CACHE/rust/bin:"*) ;;
    *) PATH=$QUORATE_CACHE/kubernetes/bin:$PATH:/usr/sbin:$QUORATE_CACHE/runtime/usr/bin:$QUORATE_CACHE/runtime/usr/sbin:$QUORATE_CACHE/rust/bin ;;
esac

ETCD_VERSIONS=(3.5.36 3.6.17 3.7.4)
QUORATE_VERSION=$(sed -n 's/^version = "\(.*\)"/\1/p' "$ROOT/Cargo.toml")
export ETCD_VERSIONS QUORATE_VERSION

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }

# Cargo goes by the times of the sources, not by their place. With a shared cache it would run what another checkout
# built, so the sources here are made newer than that.
outdate_other_checkouts() {
    local last_checkout=$QUORATE_CACHE/checkout
    if grep -qsxF "$ROOT" "$last_checkout"; then return; fi
    find "$ROOT"/{build,host,policies,tests} -name '*.rs' -exec touch {} +
    mkdir -p "$QUORATE_CACHE"
    echo "$ROOT" >"$last_checkout"
}

# Runs a command with the pinned toolchain, which has the wasm32 target.
with_wasm32() {
    outdate_other_checkouts
    PATH=$QUORATE_CACHE/rust/bin:$PATH CARGO_TARGET_DIR=$QUORATE_CACHE/policies "$@"
}

# Always the same packages and profile, so that every script shares one build of the dependencies.
host_cargo() {
    outdate_other_checkouts
    cargo "$1" --manifest-path "$ROOT/Cargo.toml" --locked --release --workspace "${@:2}"
}

# pack_operator ARCHIVE TAG BINARY
pack_operator() {
    local certificates=/etc/ssl/certs/ca-certificates.crt
    "$ROOT/scripts/pack-image" "$1" "localhost/quorate:$2" "$3:/usr/local/bin/quorate" "$certificates:$certificates"
}
