//! Generated files, built both split and whole, must give the same kernels and variables.

use crate::*;
use proptest::{collection::vec, sample::select};
use ptx_manifest::readers::{cubin, fatbin};
use ptx_tests::seeded::Sampler;
use std::collections::BTreeMap;

const MIXED_FILES: usize = 12;

/// Stands in for the toolkit's headers, which would take most of the time. `HEAVY` gives a kernel
/// a part of its own, and makes no code.
const PRELUDE: &str = r#"
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
#define __shared__ __attribute__((shared))
#define EIGHT(x) x x x x x x x x
#define HEAVY EIGHT(EIGHT(_Pragma("unroll") for (int i = 0; i < 0; i++) {}))
#define KERNEL(name, ...) extern "C" __global__ void name(long* out) { HEAVY __VA_ARGS__; }
KERNEL(plain, *out = 1)
"#;
const WITHOUT_HEADERS: &str = "define=__CUDA_RUNTIME_H__";

/// Text that can be split. `@` stands for a number of its own, and `?` for any small number.
const HARMLESS: [&str; 9] = [
    "constexpr int cols@ = 16;
     namespace wide@ { __device__ const int rows@ = ?, cols@ = 64; KERNEL(k@, *out = cols@) }",
    "__device__ const float bias@ = 0;
     namespace layer@ { __constant__ float gain@ = 1, bias@ = ?; KERNEL(k@, *out = bias@) }",
    "__device__ int f@(long x) { return x + ?; } KERNEL(early@, *out = f@(int(*out)))
     namespace { __device__ int f@(int x) { return x * ?; } } KERNEL(k@, *out = f@(int(*out)))",
    "template <class T> __device__ T g@(T x) { return x - ?; }
     template <> __device__ int g@(int x) { return x << ?; }
     template <int N> __global__ void t@(int* out) { *out = g@(N); }
     template __global__ void t@<?>(int*); KERNEL(k@, *out = g@(*out) + g@(int(*out)))",
    "__device__ const int table@[] = {?, ?, 70};
     KERNEL(a@, *out = table@[*out]) KERNEL(b@, *out = table@[*out + 1] * ?)",
    "_Pragma(\"pack(push, 2)\") struct P@ { char c; long x[?]; }; _Pragma(\"pack(pop)\")
     struct Q@ { char c; long x; }; KERNEL(k@, *out = ((P@*)out)->x[0] + ((Q@*)out)->x)",
    "namespace a@ { __device__ int h@(int) { return ?; } }
     namespace b@ { __device__ int h@(int) { return 20; } }
     KERNEL(k@, using namespace b@; *out = h@(0) + a@::h@(0))",
    "__device__ long total@ = ?; KERNEL(a@, total@ += *out) KERNEL(b@, *out = total@)
     KERNEL(k@, static long calls = ?; *out = calls++)",
    "typedef struct { union { int i; float f; }; } U@; enum { E@ = ? };
     KERNEL(a@, auto twice = [&] { return 2 * *out; }; *out = twice() + ((U@*)out)->i)
     KERNEL(b@, switch (*out) { case E@: *out = ((U@*)out)->f; })",
];

/// Text whose parts would differ from the whole, and the reason that the build gives.
const HAZARDS: [(&str, &str); 7] = [
    (
        "KERNEL(a@, _Pragma(\"pack(1)\") struct Header { char tag; int len; }; *out = sizeof(Header))
         struct Rec@ { char tag; int value; }; KERNEL(k@, *out = sizeof(Rec@))",
        "`k0` depends on code that its part would lack",
    ),
    (
        "template <class T> __device__ constexpr int width@(T*, long) { return 1; } struct Px@;
         template <class T> struct Width@ { static constexpr int value = width@((T*)0, 0); };
         KERNEL(a@, *out = Width@<Px@>::value)
         __device__ constexpr int width@(Px@*, int) { return 4; } KERNEL(k@, *out = Width@<Px@>::value)",
        "`k0` depends on code that its part would lack",
    ),
    (
        "constexpr int cols@ = 16;
         namespace wide@ { __device__ const int rows@ = ?, (cols@) = 64; KERNEL(k@, *out = cols@) }",
        "`k0` depends on code that its part would lack",
    ),
    (
        "__device__ __attribute__((noinline)) int inc@(int x) { return x + ?; }
         KERNEL(a@, *out = (long)inc@) KERNEL(k@, *out = *out == (long)inc@)",
        "the address of `inc0` is used",
    ),
    (
        "__device__ const int table@[] = {?, ?};
         KERNEL(a@, *out = (long)&table@[*out]) KERNEL(k@, *out = (const int*)*out - table@)",
        "the address of `table0` is used",
    ),
    (
        "KERNEL(a@, extern __shared__ __attribute__((aligned(1024))) char wide@[]; *out = wide@[1])
         KERNEL(k@, extern __shared__ char any@[]; *out = any@[?])",
        "different alignments",
    ),
    (
        "KERNEL(a@, *out = 2) __device__ long next@() { static long n; return n += ?; }
         KERNEL(b@, *out = next@()) KERNEL(k@, *out = -next@())",
        "share the variable",
    ),
];

/// The pieces one after another, some of them in a namespace.
fn source(pieces: &[&str], sampler: &mut Sampler) -> String {
    let mut text = PRELUDE.to_owned();
    for (number, piece) in pieces.iter().enumerate() {
        let mut piece = piece.replace('@', &number.to_string());
        while piece.contains('?') {
            piece = piece.replacen('?', &sampler.draw(1..10u8).to_string(), 1);
        }
        let scopes = ["", "namespace outer {", "inline namespace v1 {"];
        text += &match sampler.draw(select(scopes.to_vec())) {
            opening if number > 0 && !opening.is_empty() => format!("{opening} {piece} }}\n"),
            _ => piece + "\n",
        };
    }
    text
}

/// The PTX of each kernel and variable, and the machine code of each kernel that uses no variable.
///
/// Machine code finds a variable by its place in a table of the module, which differs in a part.
fn contents(built: &Built) -> BTreeMap<String, Vec<u8>> {
    let mut contents = BTreeMap::new();
    let mut add = |name: String, bytes: &[u8]| {
        let earlier = contents.insert(name.clone(), bytes.to_vec());
        assert!(earlier.is_none_or(|earlier| earlier == bytes), "{name}");
    };
    let mut rest = &built.fatbin[..];
    while !rest.is_empty() {
        let part = fatbin::read(rest).unwrap();
        rest = &rest[part.len..];
        let image = |target: &str| {
            let mut images = part.images.iter();
            let image = images.find(|image| image.target.to_string() == target);
            image.unwrap().unpack().unwrap().unwrap()
        };
        let machine_code = image("sm_80");
        let machine_code = BTreeMap::from_iter(cubin::machine_code(&machine_code).unwrap());
        let ptx = String::from_utf8(image("compute_80").into()).unwrap();

        let is_variable = |line: &&str| line.starts_with(".global") || line.starts_with(".const");
        for line in ptx.lines().filter(is_variable) {
            let (declaration, value) = line.split_once('=').unwrap_or((line, ""));
            add(declaration.into(), value.as_bytes());
        }
        for kernel in ptx.split(".entry ").skip(1) {
            let (name, code) = kernel.split_once('(').unwrap();
            let (code, _) = code.split_once("\n}").unwrap();
            // A label starts with the number of its function.
            let pieces = code.split("$L__BB");
            let pieces = pieces.map(|piece| piece.trim_start_matches(char::is_numeric));
            add(
                format!("PTX of {name}"),
                String::from_iter(pieces).as_bytes(),
            );
            let variables = ["table", "total", "bias", "_ZZ"];
            if !variables.iter().any(|variable| code.contains(variable)) {
                add(format!("machine code of {name}"), machine_code[name]);
            }
        }
    }
    contents
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn split_files_have_the_code_and_data_of_whole_ones() {
    let project = project(&[]);
    let mut sampler = Sampler::default();
    project.write("src/harmless.cu", source(&HARMLESS, &mut sampler));
    for (number, (hazard, _)) in HAZARDS.iter().enumerate() {
        let text = source(&[hazard], &mut sampler);
        project.write(&format!("src/hazard{number}.cu"), text);
    }
    for number in 0..MIXED_FILES {
        let mut pieces = sampler.draw(vec(select(HARMLESS.to_vec()), 1..4));
        if number % 3 == 0 {
            let (hazard, _) = sampler.draw(select(HAZARDS.to_vec()));
            pieces.insert(sampler.draw(0..=pieces.len()), hazard);
        }
        let text = source(&pieces, &mut sampler);
        project.write(&format!("src/mixed{number}.cu"), text);
    }

    let arguments = format!("dir=src archs=80 {WITHOUT_HEADERS}");
    project.build(&arguments).succeeds(&[]);
    let whole = project.modules();
    let output = project.build(&format!("{arguments} split")).succeeds(&[]);
    let split = project.modules();
    for (split, whole) in split.iter().zip(&whole) {
        let expected = contents(whole);
        let found = contents(split);
        assert!(expected.len() > 2);
        assert!(found.keys().eq(expected.keys()), "{}", whole.module.name);
        for (name, bytes) in &expected {
            assert!(found[name] == *bytes, "{name} in {}", whole.module.name);
        }
    }

    for (number, (_, reason)) in HAZARDS.iter().enumerate() {
        let start = format!("hazard{number}.cu is not split");
        let warning = output.lines().find(|line| line.contains(&start));
        assert!(
            warning.unwrap_or("").contains(reason),
            "{start}: {warning:?}"
        );
    }
    let count_split = |kind: &str| {
        let of_kind = split
            .iter()
            .filter(|built| built.module.name.starts_with(kind));
        of_kind.filter(|built| built.module.parts.len() > 1).count()
    };
    assert_eq!(count_split("harmless"), 1, "{output}");
    assert!(count_split("mixed") >= MIXED_FILES * 2 / 3, "{output}");
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_split_file_has_the_whole_files_errors_and_warnings() {
    let arguments = format!("file=k.cu archs=80-real split {WITHOUT_HEADERS}");
    let project = project(&[("k.cu", &format!("{PRELUDE}KERNEL(k, int idle)\n"))]);
    project
        .build(&arguments)
        .succeeds(&["k.cu(10): warning #177-D"]);
    assert_eq!(project.module().module.parts.len(), 3);
    project
        .build(&format!("{arguments} warnings_as_errors"))
        .fails(&["k.cu(10): error #177-D"]);
}
