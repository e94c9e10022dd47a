#!/usr/bin/env bash
# Runs the GPU tests and the examples beside it, of which one needs PyTorch. With --sanitize, it
# runs compute-sanitizer too.
cd "$(dirname "$0")"
status=0
for test in tests/*; do "$test" --include-ignored --nocapture --test-threads=1 || status=1; done
for example in examples/*; do "$example" || status=1; done
for expandable in False True; do
    PYTORCH_CUDA_ALLOC_CONF=expandable_segments:$expandable \
        python3 pytorch/test.py pytorch/libscale.so || status=1
done
if [ "${1:-}" = --sanitize ]; then
    # Left out: the tests that fault on purpose, those that need work to overlap, and the
    # one that needs allocations of exact sizes.
    for test in tests/*; do
        [[ $test = tests/gpu_fault* ]] && continue
        compute-sanitizer --error-exitcode 1 --report-api-errors no \
            "$test" --ignored --quiet --test-threads=1 --skip without_ordering \
            --skip futures:: --skip up_to_its_end || status=1
    done
    compute-sanitizer --error-exitcode 1 --report-api-errors no examples/transformer || status=1
fi
echo "exit status $status"
exit "$status"
