#!/usr/bin/env bash
# Runs the GPU tests beside it. They need a GPU with bf16, and CUDA 13's cuBLAS, cuRAND and NVRTC.
cd "$(dirname "$0")"
status=0
for test in tests/*; do
    # candle names each test after its device.
    [ "$test" = tests/gpu ] && filter=(--ignored) || filter=(gpu cuda)
    "$test" "${filter[@]}" || status=1
done
echo "exit status $status"
exit "$status"
