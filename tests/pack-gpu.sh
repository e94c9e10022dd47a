#!/usr/bin/env bash
# Packs the GPU tests and the examples into gpu-pack/, for a machine that has a GPU but no Rust.
# There, run gpu-pack/run.sh, or gpu-pack/run.sh --sanitize to use compute-sanitizer too.
set -euo pipefail
cd "$(dirname "$0")/.."
pack=gpu-pack
rm -rf "$pack/tests" "$pack/examples"
mkdir -p "$pack/tests" "$pack/examples"

cargo build --workspace --bins --tests --features ptx-cpu-tests/slow,launcher-tests/slow --message-format=json-render-diagnostics |
    python3 -c '
import json, sys
for message in map(json.loads, sys.stdin):
    if not message.get("executable"):
        continue
    name, is_test = message["target"]["name"], message["profile"]["test"]
    if is_test and name.startswith("gpu"):
        print("tests/" + name, message["executable"])
    elif not is_test and "/examples/" in message["manifest_path"] and name != "opencl":
        print("examples/" + name, message["executable"])
' | while read -r name executable; do strip -o "$pack/$name" "$executable"; done

# The end-to-end tests leave programs here that were built outside the checkout.
for program in target/tmp/for-gpu/*; do
    [ -f "$program" ] && strip -o "$pack/examples/${program##*/}" "$program"
done

cat > "$pack/run.sh" <<'END'
#!/usr/bin/env bash
cd "$(dirname "$0")"
status=0
for test in tests/*; do "$test" --include-ignored --nocapture --test-threads=1 || status=1; done
for example in examples/*; do "$example" || status=1; done
if [ "${1:-}" = --sanitize ]; then
    # Left out: the test that faults on purpose, and the one that needs kernels to overlap.
    for test in tests/*; do
        [ "$test" = tests/gpu_fault ] && continue
        compute-sanitizer --error-exitcode 1 --report-api-errors no \
            "$test" --ignored --quiet --test-threads=1 --skip without_ordering || status=1
    done
    compute-sanitizer --error-exitcode 1 --report-api-errors no examples/transformer || status=1
fi
echo "exit status $status"
exit "$status"
END
chmod +x "$pack/run.sh"
du -sh "$pack"
