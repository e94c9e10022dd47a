#!/usr/bin/env bash
# Runs the tests in tests/windows as Windows programs, under wine and with NVIDIA's Windows tools.
# It needs Debian or Ubuntu on x86-64 with rustup and pip, and downloads the toolkit under NVIDIA's
# licence. Its arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")/windows"
target=x86_64-pc-windows-msvc
work=$(cd ../.. && pwd)/target/windows
mingw=x86_64-w64-mingw32
export WINEPREFIX=$work/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree=;mshtml=' LC_ALL=C.UTF-8
# Debian's `wine` is a script that complains where there is no 32-bit wine.
wine=/usr/lib/wine/wine64
drive=$WINEPREFIX/drive_c

install_tools() {
    local packages=(wine wine64 gcc-mingw-w64-x86-64 clang llvm)
    if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
        local sudo=$([ "$(id -u)" = 0 ] || echo sudo)
        $sudo apt-get update -qq
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${packages[@]}"
    fi
    [ -d "$(rustc --print target-libdir --target $target)" ] || rustup target add $target
    mkdir -p "$work"
    [ -d "$drive" ] || $wine wineboot --init
    if [ ! -d "$drive/wheels" ]; then
        rm -rf "$work/download"
        pip install --quiet --platform win_amd64 --only-binary=:all: --no-compile --target "$work/download" \
            'cuda-toolkit[nvcc,cudart,cccl,crt,nvvm,nvrtc]==13.0.2'
        mv "$work/download" "$drive/wheels"
    fi
}

# MinGW's C runtime and import libraries, under the names of Microsoft's.
make_libraries() {
    local lib=$work/lib
    mkdir -p "$lib"
    for name in advapi32 bcrypt dbghelp kernel32 ntdll ole32 oleaut32 userenv uuid ws2_32; do
        ln -sf "$($mingw-gcc -print-file-name=lib$name.a)" "$lib/$name.lib"
    done
    $mingw-gcc -c msvc/runtime/missing.s -o "$lib/missing.o"
    llvm-dlltool -m i386:x86-64 -d msvc/runtime/vcruntime140.def -l "$lib/vcruntime.lib"
    $mingw-gcc -shared msvc/runtime/bcryptprimitives.c -o "$drive/windows/system32/bcryptprimitives.dll"
    ln -sf "$($mingw-gcc -print-file-name=crt2.o)" "$lib/crt2.o"

    # The linker takes more arguments from this variable.
    export LINK="-lldmingw \"/libpath:$lib\" /entry:mainCRTStartup /subsystem:console"
    LINK+=" /alternatename:__image_base__=__ImageBase crt2.o missing.o vcruntime.lib"
    for name in mingw32 gcc mingwex msvcrt; do
        ln -sf "$($mingw-gcc -print-file-name=lib$name.a)" "$lib/$name.lib"
        LINK+=" /defaultlib:$name"
    done
    for name in libcmt oldnames; do LINK+=" /nodefaultlib:$name"; done
}

# Two toolsets of Visual Studio, and LLVM beside it. The variables are a developer prompt's.
make_visual_studio() {
    local stand_in=$CARGO_TARGET_DIR/$target/debug/stand_in.exe
    local vc='Program Files/Microsoft Visual Studio/2022/Community/VC'
    mkdir -p "$drive/$vc/Auxiliary/Build" "$drive/LLVM/bin"
    touch "$drive/$vc/Auxiliary/Build/vcvarsall.bat"
    cp "$stand_in" "$drive/LLVM/bin/clang++.exe"
    for version in 14.39.33519 14.40.33807; do
        local toolset=$vc/Tools/MSVC/$version
        mkdir -p "$drive/$toolset"/{bin/Hostx64/x64,include}
        for tool in cl lib; do cp "$stand_in" "$drive/$toolset/bin/Hostx64/x64/$tool.exe"; done
        for header in $(cat msvc/headers.txt); do
            echo '#include <vcruntime.h>' >"$drive/$toolset/include/$header"
        done
        cp msvc/include/* "$drive/$toolset/include"
    done
    export VCINSTALLDIR="C:\\${vc//\//\\}\\" VSCMD_ARG_TGT_ARCH=x64
    export INCLUDE="C:\\${toolset//\//\\}\\include" WINEPATH="C:\\${toolset//\//\\}\\bin\\Hostx64\\x64"
}

install_tools
make_libraries
# The bundles' tests run the same build script as a Linux program too.
(cd ../.. && cargo build --workspace --bin script)
export LINUX_SCRIPT=${CARGO_TARGET_DIR:-$work/..}/debug/script
export CARGO_TARGET_DIR=$work/build
export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER=rust-lld CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUNNER=$wine
cp ../../Cargo.lock .
cargo build --target $target -p ptx-windows-tests -p ptx-runtime
DEPENDENCIES_LIBRARIES=$(sed -n 's/^cargo:rustc-link-search=//p' "$CARGO_TARGET_DIR/$target"/debug/build/windows*/output)
export DEPENDENCIES_LIBRARIES
make_visual_studio
export CUDA_PATH='C:\wheels\nvidia\cu13'
# Without a server that stays, each program would start wine anew. It must not hold our output open.
/usr/lib/wine/wineserver --persistent=10 >/dev/null 2>&1 || true
cargo test --target $target "$@"
