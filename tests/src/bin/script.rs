//! A build script that takes its settings as arguments, so that tests need not compile one each.
//!
//! Each argument is `method=value`; `then` starts another `Build` of the same job graph.

use ptx_build::{
    Build, Compression, CppStandard, CpuOptions, LoadCaching, OptLevel, Options, StoreCaching,
};

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    // `export=DIR` stands alone.
    if let Some(dir) = arguments
        .first()
        .and_then(|first| first.strip_prefix("export="))
    {
        return ptx_build::export_include(dir);
    }
    let builds: Vec<_> = arguments
        .split(|argument| argument == "then")
        .map(build)
        .collect();
    // `resolve` prints the targets that the first build would have, and compiles nothing.
    if arguments.iter().any(|argument| argument == "resolve") {
        println!("resolved {:?}", builds[0].resolved_archs().unwrap());
        return;
    }
    let output = ptx_build::compile_all(&builds);
    for object in output.modules().iter().filter_map(|module| module.cpu()) {
        println!("object {}\n{:?}", object.path().display(), object.kernels());
    }
}

/// The variant that has this name.
fn pick<T: Copy + std::fmt::Debug>(name: &str, choices: &[T]) -> T {
    *choices
        .iter()
        .find(|choice| format!("{choice:?}") == name)
        .expect("a known choice")
}

/// The `Build` that these arguments describe.
fn build(arguments: &[String]) -> Build {
    let mut build = Build::new();
    let mut options = Options::new();
    let mut cpu = CpuOptions::new();
    for argument in arguments {
        let (method, value) = argument.split_once('=').unwrap_or((argument, ""));
        match method {
            "file" => build.file(value),
            "dir" => build.dir(value),
            "exclude" => build.exclude(value),
            "name" => build.name(value),
            "include" => build.include(value),
            "include_dep" => build.include_dep(value),
            // The value is `URL,COMMIT,DIR`.
            "include_git" => {
                let parts = Vec::from_iter(value.splitn(3, ','));
                build.include_git(parts[0], parts[1], parts[2])
            }
            "define" => match value.split_once('=') {
                Some((name, value)) => build.define(name, value),
                None => build.define(value, None),
            },
            "flag" => build.flag(value),
            "constant" => build.constant(value),
            "instantiate" => build.instantiate(value),
            "cutlass" => build.cutlass(value),
            "archs" => build.archs([value]),
            "default_archs" => build.default_archs([value]),
            // The value is `LIMIT:NAME` or `LIMIT:NAME:VALUE`.
            "define_below" => {
                let parts = Vec::from_iter(value.splitn(3, ':'));
                build.define_below(parts[0], parts[1], parts.get(2).copied())
            }
            "min_arch" => build.min_arch(value),
            "also_arch" => build.also_arch(value),
            "no_ptx_fallback" => build.ptx_fallback(false),
            "ptx_text" => build.ptx_text(true),
            "tunable" => build.tunable(true),
            "split" => build.split(true),
            "fast_compile" => build.fast_compile(true),
            "relocatable" => build.relocatable(true),
            "launchers" => build.launchers(true),
            "shared_cudart" => build.shared_cudart(true),
            "lto" => build.link_time_optimization(true),
            "toolkit_dir" => build.toolkit_dir(value),
            "host_compiler" => build.host_compiler(value),
            "deny_spills" => build.deny_spills(true),
            "register_budget" => build.register_budget(value.parse().unwrap()),
            "size_budget" => build.size_budget(value.parse().unwrap()),
            "compression" => {
                use Compression::*;
                build.compression(pick(value, &[None, Speed, Balance, Size]))
            }
            "prebuilt" => build.prebuilt(value),
            "prebuilt_url" => build.prebuilt_url(value),
            "resolve" => &mut build,
            _ if method.starts_with("cpu") => {
                cpu = cpu_option(cpu, method, value);
                build.cpu(true).cpu_options(cpu.clone())
            }
            _ => {
                options = option(options, method, value);
                build.options(options.clone())
            }
        };
    }
    build
}

fn option(options: Options, method: &str, value: &str) -> Options {
    match method {
        "opt_level" => {
            use OptLevel::*;
            options.opt_level(pick(value, &[Off, O0, O1, O2, O3, O4]))
        }
        "load_caching" => {
            use LoadCaching::*;
            options.load_caching(pick(value, &[All, Global, Streaming, LastUse, Volatile]))
        }
        "store_caching" => {
            use StoreCaching::*;
            options.store_caching(pick(value, &[WriteBack, Global, Streaming, WriteThrough]))
        }
        "cpp_standard" => {
            use CppStandard::*;
            options.cpp_standard(pick(value, &[Cpp11, Cpp14, Cpp17, Cpp20]))
        }
        "max_registers" => options.max_registers(value.parse().unwrap()),
        "threads_per_block" => options.threads_per_block(value.parse().unwrap()),
        "min_blocks" => options.min_blocks_per_multiprocessor(value.parse().unwrap()),
        "line_info" => options.line_info(true),
        "device_debug" => options.device_debug(true),
        "fast_math" => options.fast_math(true),
        "warnings_as_errors" => options.warnings_as_errors(true),
        _ => panic!("unknown argument {method}"),
    }
}

fn cpu_option(options: CpuOptions, method: &str, value: &str) -> CpuOptions {
    use ptx_build::Relocation::*;
    match method {
        "cpu_target" => options.target(value),
        "cpu_name" => options.cpu_name(value),
        "cpu_features" => options.features(value.split(',')),
        "cpu_relocation" => {
            options.relocation(pick(value, &[Static, SmallPic, BigPic, SmallPie, BigPie]))
        }
        "cpu_prefix" => options.prefix(value),
        "cpu_gpu_only" => options.gpu_only(value),
        "cpu_unchecked" => options.arithmetic_checks(false),
        // A bare `cpu` only turns the CPU target on.
        _ => options,
    }
}
