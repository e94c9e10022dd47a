//! Which toolkit a build downloads, and with what.

use crate::*;
use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
};

/// These leave only the project's own cache to find a toolkit in.
pub(crate) const NOTHING_INSTALLED: [(&str, &str); 7] = [
    ("NVCC", ""),
    ("CUDA_HOME", ""),
    ("CUDA_PATH", ""),
    ("CUDA_ROOT", ""),
    ("XDG_CACHE_HOME", "/dev/null"),
    ("PTX_TOOLKIT_SEARCH", "0"),
    ("PTX_FETCH_TOOLKIT", "13"),
];

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn the_major_version_takes_the_oldest_release_that_the_host_can_use() {
    let project = project(&[("k.cu", KERNEL)]);
    for release in ["13.0.2", "13.1", "13.2", "13.4", "13.5.1"] {
        let nvcc = format!("../cache/toolkits/cuda-{release}/nvidia/cu13/bin/nvcc");
        project.write(
            &nvcc,
            format!("#!/bin/sh\necho this is {release}; exit 1\n"),
        );
    }
    for (macros, release) in [
        ("-D__GNUC__=15 -D__GLIBC_MINOR__=41", "13.0.2"),
        ("-D__GNUC__=15 -D__GLIBC_MINOR__=42", "13.2"),
        ("-D__GNUC__=16 -D__GLIBC_MINOR__=43", "13.4"),
        ("-D__clang_major__=21", "13.1"),
        ("-D_MSC_VER=1950", "13.2"),
    ] {
        // This compiler has only those macros.
        project.write("libc/limits.h", "");
        project.write(
            "cxx",
            format!("#!/bin/sh\nexec gcc -undef -w -Ilibc {macros} \"$@\"\n"),
        );
        project
            .build_with("file=k.cu host_compiler=./cxx", &NOTHING_INSTALLED)
            .fails(&[&format!("this is {release}")]);
    }
    // A later release that is here already spares the download.
    for release in ["13.0.2", "13.1"] {
        fs::remove_dir_all(project.path(&format!("../cache/toolkits/cuda-{release}"))).unwrap();
    }
    project
        .build_with("file=k.cu", &NOTHING_INSTALLED)
        .fails(&["this is 13.2"]);
    let exact = [&NOTHING_INSTALLED[..], &[("PTX_FETCH_TOOLKIT", "13.5")]].concat();
    project
        .build_with("file=k.cu", &exact)
        .fails(&["this is 13.5.1"]);
}

/// Makes a wheel that has the name of NVIDIA's, and an empty nvcc.
const MAKE_WHEEL: &str = r#"
from zipfile import ZipFile
with ZipFile("cuda_toolkit-13.99.0-py3-none-any.whl", "w") as wheel:
    info = "cuda_toolkit-13.99.0.dist-info/"
    wheel.writestr(info + "METADATA", "Metadata-Version: 2.1\nName: cuda-toolkit\nVersion: 13.99.0\n")
    wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    wheel.writestr(info + "RECORD", "")
    wheel.writestr("nvidia/cu13/bin/nvcc", "")
"#;

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn pips_settings_for_python_packages_do_not_stop_a_download() {
    let project = project(&[
        ("k.cu", KERNEL),
        ("pip.conf", "[install]\nprefix = /nowhere\n"),
    ]);
    let mut python = Command::new("python3");
    Ran::of(
        python
            .args(["-c", MAKE_WHEEL])
            .current_dir(project.path("")),
    )
    .succeeds(&[]);
    // Nor does another download that is suspended, and so holds the lock without renewing it.
    project.write("../cache/toolkits/lock", "");
    let lock = fs::File::open(project.path("../cache/toolkits/lock")).unwrap();
    lock.lock().unwrap();
    let settings = [
        ("PTX_FETCH_TOOLKIT", "13.99"),
        ("PIP_NO_INDEX", "1"),
        ("PIP_FIND_LINKS", "."),
        ("PIP_CONFIG_FILE", "pip.conf"),
        ("PIP_PREFIX", "/nowhere"),
        ("PIP_ROOT", "elsewhere"),
        ("PIP_REQUIRE_HASHES", "1"),
    ];
    project
        .build_with("file=k.cu", &[&NOTHING_INSTALLED[..], &settings].concat())
        .fails(&["cuda-13.99/nvidia/cu13/bin/nvcc cannot be used"]);
}

#[test]
fn uv_serves_where_there_is_no_pip() {
    let project = project(&[("k.cu", KERNEL)]);
    let uv = "#!/bin/sh\necho \"uv $*\" >&2\n[ \"$2\" = --help ]\n";
    project.write("bin/uv", uv);
    let path = project.path("bin");
    let settings = [
        ("PTX_FETCH_TOOLKIT", "13.2"),
        ("PATH", path.to_str().unwrap()),
    ];
    let output = project
        .build_with("file=k.cu", &[&NOTHING_INSTALLED[..], &settings].concat())
        .fails(&["uv pip install --only-binary", "==13.2.*"]);
    // uv refuses these.
    assert!(!output.contains("--prefix") && !output.contains("--no-input"));
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_release_of_cutlass_needs_no_consent_but_the_right_hash() {
    let project = project(&[
        ("k.cu", KERNEL),
        ("nvidia_cutlass-3.5.1.0-py3-none-any.whl", ""),
    ]);
    let build = |variable| {
        let variables = [
            ("PTX_FETCH_TOOLKIT", ""),
            ("CUTLASS_DIR", ""),
            ("no_proxy", "127.0.0.1"),
            variable,
        ];
        let variables = [&NOTHING_INSTALLED[..], &variables].concat();
        project.build_with("file=k.cu cutlass=3.5", &variables)
    };
    build(("PTX_OFFLINE", "1")).fails(&["nvidia-cutlass==3.5.1.0", "PTX_OFFLINE forbids"]);

    // This server gives an empty file for any name, and so lists none.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("http://{}/files", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut head = BufReader::new(&stream).lines().map_while(Result::ok);
            head.find(String::is_empty);
            let _ = stream.write_all(b"HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n");
        }
    });
    for mirror in [".", &server] {
        build(("PTX_MIRROR", mirror)).fails(&["cb90ec9fec86504c1602175fa8a96756e9502884"]);
    }
}
