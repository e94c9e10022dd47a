//! Random structs and signatures, against the compiler's own layout. `PTX_FUZZ_SEED` picks others.

use crate::*;
use ptx_manifest::{Body, bindings};
use ptx_tests::{project::Built, random::Random};
use std::fmt::Write;

const COUNT: usize = 150;
const LEAVES: &str = "char,unsigned char,short,unsigned short,int,unsigned,long,unsigned long long,float,double,bool,__int128,\
    float*,const void*,char3,short2,float3,float4,double2,__half,Plain,Tiny,Empty";

fn generate(random: &mut Random) -> String {
    let mut source = String::from(
        "#include <cuda_fp16.h>\nenum Plain { A };\nenum class Tiny : signed char { B };\nstruct Empty {};\n",
    );
    let mut types = Vec::from_iter(LEAVES.split(',').map(String::from));
    for index in 0..COUNT {
        let (keyword, pack) = (
            if random.below(12) == 0 {
                "union"
            } else {
                "struct"
            },
            random.pick(&[0, 0, 0, 0, 0, 1, 2, 4]),
        );
        let attribute = random.pick(&["", "", "", "", "alignas(32)"]);
        let _ = writeln!(
            source,
            "#pragma pack({})\n{keyword} {attribute} S{index} {{",
            if pack > 0 {
                pack.to_string()
            } else {
                String::new()
            }
        );
        for field in 0..=random.below(5) {
            let _ = match (random.below(14), random.pick(&types)) {
                (0, _) => writeln!(
                    source,
                    "{} f{field} : {};",
                    random.pick(&["unsigned char", "short", "unsigned"]),
                    1 + random.below(8)
                ),
                (1, ty) if pack == 0 => writeln!(source, "alignas(32) {ty} f{field};"),
                (2 | 3, ty) => writeln!(source, "{ty} f{field}[{}];", 1 + random.below(3)),
                (_, ty) => writeln!(source, "{ty} f{field};"),
            };
        }
        let extra = random.pick(&types);
        let _ = writeln!(
            source,
            "}};\n#pragma pack()\nextern \"C\" __global__ void k{index}({extra} first, S{index} s, const S{index}* p) {{}}"
        );
        types.extend((index % 10 == 0).then(|| format!("S{index}")));
    }
    source
}

/// The Rust struct with one thing changed.
fn spoil(definition: &str, random: &mut Random) -> String {
    let fields: Vec<_> = definition
        .lines()
        .filter(|line| line.starts_with("    pub f"))
        .collect();
    let field = random.pick(&fields);
    let (name, ty) = field.split_once(": ").unwrap();
    match random.below(4) {
        0 => definition.replace(
            field,
            &format!("{name}: {},", if ty == "f32," { "u32" } else { "f32" }),
        ),
        1 => definition.replace(field, &format!("{name}: [u8; 0],")),
        2 => definition.replace(field, &format!("{field} pub extra: u8,")),
        _ => definition.replace(
            field,
            &format!("pub shift: ::ptx_runtime::Padding<32>, {field}"),
        ),
    }
}

#[test]
fn layouts_agree_with_the_compiler_and_any_change_is_refused() {
    let mut random = Random(std::env::var("PTX_FUZZ_SEED").map_or(3, |seed| seed.parse().unwrap()));
    let (source, _turn) = (generate(&mut random), turn());
    let script = Project::new(env!("CARGO_BIN_EXE_script"), &[("all.cu", &source)]);
    script.build("file=all.cu archs=compute_80").succeeds(&[]);
    let Built { interface, .. } = script.module();
    let bindings = bindings::infer(&interface);
    assert_eq!(
        (bindings.kernels.len(), &bindings.refused),
        (COUNT, &vec![])
    );

    let mut assertions = String::new();
    for definition in interface.types.values() {
        let (name, size, align) = (&definition.name, definition.size, definition.align);
        let _ = writeln!(
            assertions,
            "static_assert(sizeof({name}) == {size} && alignof({name}) == {align}, \"{name}\");"
        );
        for field in if let Body::Fields(fields) = &definition.body {
            &fields[..]
        } else {
            &[]
        } {
            let _ = writeln!(
                assertions,
                "static_assert(offsetof({name}, {}) == {}, \"{name}\");",
                field.name, field.offset
            );
        }
    }
    script.write(
        "all.cu",
        format!("#include <cstddef>\n{source}{assertions}"),
    );
    script.build("file=all.cu archs=compute_80").succeeds(&[]);

    let (mut code, mut spoiled) = (
        format!(
            "#![allow(dead_code)]\nptx_runtime::embed!();\n{}",
            bindings.types
        ),
        Vec::new(),
    );
    for function in &bindings.kernels {
        let (kernel, [first, own]) = (&function.name, [0, 1].map(|at| &function.params[at].ty));
        let first = match function.params[0].passing {
            bindings::Passing::Value => first.clone(),
            _ => format!("&mut [{first}]"),
        };
        let declare = |ty: &str| {
            format!(
                "ptx_runtime::kernel! {{ unsafe fn {kernel}(first: {first}, {ty}: {own}, #[unsafe(cast)] p: &[u8]); }}\n"
            )
        };
        code += &declare("right");
        let definition = bindings
            .types
            .split("#[doc")
            .find(|item| item.contains(&format!("pub struct {own} {{")) && item.contains("pub f"));
        if let Some(definition) = definition {
            let _ = write!(
                code,
                "mod m{kernel} {{ use super::*; #[doc{}{} }}",
                spoil(definition, &mut random),
                declare(&format!("wrong_{kernel}"))
            );
            spoiled.push(format!("`wrong_{kernel}` does not match"));
        }
    }
    let build = "fn main() { ptx_build::Build::new().file(\"k/all.cu\").archs([\"compute_80\"]).compile(); }";
    let project = package(
        "mirrors",
        MANY_FEATURES,
        &[
            ("k/all.cu", &source),
            ("build.rs", build),
            ("src/lib.rs", &code),
        ],
    );
    let errors = cargo(&project, "check --message-format=short")
        .fails(&Vec::from_iter(spoiled.iter().map(String::as_str)));
    assert!(
        spoiled.len() > COUNT / 2
            && errors.contains(&format!("due to {} previous errors", spoiled.len())),
        "{errors}"
    );
}
