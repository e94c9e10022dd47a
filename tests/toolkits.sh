#!/usr/bin/env bash
# Runs the tests that depend on the compiler with CUDA 12.4, 13.0 and 13.4. It downloads them into
# target/toolkits with micromamba and pip, under NVIDIA's licence.
set -euo pipefail
cd "$(dirname "$0")/.."
dir=$PWD/target/toolkits

[ -d "$dir/12.4" ] || micromamba create -q -y -p "$dir/12.4" -c conda-forge cuda-nvcc=12.4
for version in 13.0.2 13.4.2; do
    [ -d "$dir/$version" ] ||
        python3 -m pip install -q --target "$dir/$version" "cuda-toolkit[nvcc,cudart,cccl,crt,nvvm]==$version"
done

for nvcc in "$dir/12.4/bin/nvcc" "$dir"/13.{4.2,0.2}/nvidia/cu13/bin/nvcc; do
    "$nvcc" --version | grep release
    # Building the tests checks every awkward shape against its declaration.
    NVCC=$nvcc cargo test --workspace --quiet --test build --test cpu
    NVCC=$nvcc cargo test --workspace --quiet --test outside -- --include-ignored layouts bindings
done
