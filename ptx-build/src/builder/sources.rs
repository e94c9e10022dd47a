//! The settings that say what is compiled.

use super::Build;
use crate::plan::{Cutlass, products};
use std::path::Path;

/// # Sources and headers
impl Build {
    /// Adds a source file, which becomes a module named after the file without its extension.
    ///
    /// The file may be CUDA C++ (`.cu`), PTX (`.ptx`), compiled code (`.cubin`, `.fatbin`) or OpenCL C
    /// (`.cl`). A `.cpp`, `.cc` or `.cxx` file is compiled as CUDA C++.
    ///
    /// ```no_run
    /// // The module is named `blas`.
    /// ptx_build::Build::new().file("kernels/blas.cu").compile();
    /// ```
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.files([path])
    }

    /// Adds several source files, as [`file`](Self::file) adds one.
    ///
    /// ```no_run
    /// ptx_build::Build::new().files(["kernels/blas.cu", "kernels/scan.ptx"]).compile();
    /// ```
    pub fn files(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> &mut Self {
        self.config
            .files
            .extend(paths.into_iter().map(|path| path.as_ref().into()));
        self
    }

    /// Adds every `.cu`, `.ptx`, `.cubin`, `.fatbin` and `.cl` file in a directory and its
    /// subdirectories.
    ///
    /// Hidden files are skipped. Cargo reruns the build script when a file is added or removed.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").compile();
    /// ```
    pub fn dir(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.config.dirs.push(path.as_ref().into());
        self
    }

    /// Leaves out the files and directories that match a glob pattern.
    ///
    /// `*` matches any part of a name, `?` one character, `[a-c]` one character of a set, and `**`
    /// any number of directories. The pattern may match at any depth.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").exclude("moe_*.cu").exclude("legacy/**").compile();
    /// ```
    pub fn exclude(&mut self, glob: impl AsRef<str>) -> &mut Self {
        self.config.excludes.push(glob.as_ref().into());
        self
    }

    /// Sets the name of the module, in place of the file's name.
    ///
    /// The build must make exactly one module: it has one file, or it is
    /// [`relocatable`](Self::relocatable).
    ///
    /// ```no_run
    /// ptx_build::Build::new().file("vendor/kernels.cu").name("attention").compile();
    /// ```
    pub fn name(&mut self, name: impl AsRef<str>) -> &mut Self {
        self.config.name = Some(name.as_ref().into());
        self
    }

    /// Adds a directory to search for headers, like nvcc's `-I`.
    ///
    /// Every header that a source reads is watched for changes, wherever it is.
    ///
    /// ```no_run
    /// ptx_build::Build::new().dir("kernels").include("third_party/include").compile();
    /// ```
    pub fn include(&mut self, dir: impl AsRef<Path>) -> &mut Self {
        self.config.includes.push(dir.as_ref().into());
        self
    }

    /// Adds the headers of this version of CUTLASS and CuTe, such as `4.2` or `3.5.1`.
    ///
    /// The build looks for them in `CUTLASS_DIR`, the active Python environment and the cache. If
    /// they are missing and `PTX_FETCH_TOOLKIT` is set, it downloads them. Users of a
    /// [bundle](Self::prebuilt) do not need them.
    ///
    /// ```no_run
    /// ptx_build::Build::new()
    ///     .file("kernels/gemm.cu")
    ///     .cutlass("4.2")
    ///     .flag("--expt-relaxed-constexpr")
    ///     .compile();
    /// ```
    pub fn cutlass(&mut self, version: impl AsRef<str>) -> &mut Self {
        self.config.cutlass = Some(Cutlass::new(version.as_ref()));
        self
    }

    /// Defines a preprocessor macro, like nvcc's `-D`.
    ///
    /// The value reaches the preprocessor exactly as written, so it needs no shell quoting. With
    /// `None`, the macro is defined as 1.
    ///
    /// ```no_run
    /// ptx_build::Build::new()
    ///     .dir("kernels")
    ///     .define("SHAPE", "Tile<16, 8>")
    ///     .define("NDEBUG", None)
    ///     .compile();
    /// ```
    pub fn define<'a>(&mut self, name: &str, value: impl Into<Option<&'a str>>) -> &mut Self {
        let define = match value.into() {
            Some(value) => format!("{name}={value}"),
            None => name.into(),
        };
        self.config.defines.push(define);
        self
    }

    /// Instantiates a kernel template, in each file that has a template of that name.
    ///
    /// A list in braces makes one instance for each of its entries. Several lists make every
    /// combination, up to 1,024 in one call.
    ///
    /// ```no_run
    /// ptx_build::Build::new()
    ///     .dir("kernels")
    ///     .instantiate("reduce::sum<float, 256>")
    ///     .instantiate("attn<{float, half}, {64, 128}, 16>") // four kernels
    ///     .compile();
    /// ```
    pub fn instantiate(&mut self, instance: impl AsRef<str>) -> &mut Self {
        match products::expand(instance.as_ref().trim()) {
            Ok(instances) => self.config.instances.extend(instances),
            Err(reason) => _ = self.config.refused_instances.get_or_insert(reason),
        }
        self
    }
}
