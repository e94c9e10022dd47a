#!/usr/bin/env bash
# Compares the public API of ptx-build and ptx-runtime with the release, using cargo-semver-checks.
# That tool takes minutes to install, so CI relies on tests/released instead.
set -euo pipefail
cd "$(dirname "$0")/.."
release=4bf7f2a

PATH=$PATH:$PWD/target/tools/bin
if ! command -v cargo-semver-checks >/dev/null; then
    cargo install cargo-semver-checks --locked --root target/tools
fi

# The features are named, because cudarc's API levels exclude each other. Without a release type,
# the tool would accept any break as soon as the version number allowed one.
check() {
    cargo semver-checks --baseline-rev "$release" --release-type minor \
        --package "$1" --only-explicit-features --features "$2"
}

status=0
check ptx-build decompress || status=1
check ptx-runtime cpu,cuda-12000,dynamic,float8,half,include_dir,rtc,tracing || status=1
exit "$status"
