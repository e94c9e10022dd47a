//! One instance of a kernel template, compiled when its arguments are known.

use super::{
    cache::{self, Recent},
    location::Location,
    nvrtc::Nvrtc,
    program::Program,
    reflect,
    sources::{Reach, Sources, c_string, normalize},
    toolkit::Toolkit,
};
use crate::{
    dynamic::{Checkable, Image, Kernel, Module, check_signature, parameters},
    error::Error,
    types::Layout,
};
use ptx_manifest::{Arch, Code, decode_text};
use ptx_toolkit::{Hasher, Key, Options, stored};
use std::ffi::CString;

/// A cubin starts with this, and PTX does not.
const ELF_MAGIC: &[u8] = b"\x7fELF";

/// What the cache on disk keeps of a compilation.
struct Output {
    code: Vec<u8>,
    symbol: Vec<u8>,
    /// The symbol of [`reflect::ANSWER`].
    answer: Vec<u8>,
}

stored!(Output {
    code,
    symbol,
    answer
});

/// What stays in memory of it.
#[derive(Clone)]
struct Compiled {
    module: Module,
    symbol: String,
    parameters: &'static [Layout],
}

/// A kernel, or one instance of a kernel template, for NVRTC to compile at run time.
///
/// ```
/// use ptx_runtime::rtc::{Sources, Specialization};
/// use ptx_runtime::{Arch, Error, dynamic::Kernel};
///
/// fn scale_by(factor: i32, arch: Arch) -> Result<Kernel<(&'static mut [f32],)>, Error> {
///     let text = "template <int N> __global__ void scale(float* x) { *x *= N; }";
///     let sources = Sources::from_files([("scale.cu", text)])?;
///     Specialization::new(&sources, "scale.cu", format!("scale<{factor}>")).compile(arch)
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Specialization {
    sources: Sources,
    file: String,
    kernel: String,
    /// Each is a whole `-D` flag.
    defines: Vec<String>,
    options: Options,
    toolkit: Toolkit,
}

impl Specialization {
    /// Selects a kernel in one file of `sources`. Name it as in C++, such as `scale<float, 8>`.
    pub fn new(sources: &Sources, file: &str, kernel: impl Into<String>) -> Self {
        Self {
            sources: sources.clone(),
            file: normalize(file),
            kernel: kernel.into(),
            defines: Vec::new(),
            options: Options::default(),
            toolkit: Toolkit::default(),
        }
    }

    /// Defines a preprocessor macro, like `-Dname=value`.
    ///
    /// ```
    /// # use ptx_runtime::rtc::{Sources, Specialization};
    /// # let sources = Sources::from_files([("scale.cu", "")]).unwrap();
    /// let unrolled = Specialization::new(&sources, "scale.cu", "scale").define("UNROLL", 4);
    /// ```
    pub fn define(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.defines.push(format!("-D{name}={value}"));
        self
    }

    /// Sets the compiler's options.
    ///
    /// ```
    /// # use ptx_runtime::rtc::{Options, Sources, Specialization};
    /// # let sources = Sources::from_files([("scale.cu", "")]).unwrap();
    /// let options = Options::new().fast_math(true);
    /// let fast = Specialization::new(&sources, "scale.cu", "scale").options(options);
    /// ```
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Sets where NVRTC is looked for.
    ///
    /// ```
    /// # use ptx_runtime::rtc::{Sources, Specialization, Toolkit};
    /// # let sources = Sources::from_files([("scale.cu", "")]).unwrap();
    /// let toolkit = Toolkit::new().prefer("/usr/local/cuda-13.0");
    /// let scale = Specialization::new(&sources, "scale.cu", "scale").toolkit(toolkit);
    /// ```
    pub fn toolkit(self, toolkit: Toolkit) -> Self {
        Self { toolkit, ..self }
    }

    /// Compiles the kernel, and compares its parameters with the signature `S`. No GPU is needed.
    ///
    /// For an architecture that NVRTC does not know, the result is PTX for the newest earlier one.
    ///
    /// # Errors
    ///
    /// - [`Error::Compile`], with NVRTC's log, if the code does not compile.
    /// - [`Error::WrongSignature`] if `S` does not match the kernel's parameters.
    /// - [`Error::NoSuchKernel`] if the sources lack the file.
    /// - [`Error::InvalidUse`] if the options are out of range or contradict each other.
    /// - [`Error::ToolNotFound`] if NVRTC cannot be loaded.
    pub fn compile<S: Checkable>(&self, arch: Arch) -> Result<Kernel<S>, Error> {
        static RECENT: Recent<Compiled> = Recent::new();
        self.options
            .validate()
            .map_err(|reason| Error::invalid_use(&self.kernel, reason))?;
        let declared = parameters::<S>();
        // The questions name the kernel, so the key covers that too. What the sources add to them
        // takes long to find, and their own key covers it.
        let questions = reflect::questions(&self.kernel, &declared, &[]);
        let key = Key::for_purpose("specialize")
            .add(self.sources.key)
            .add(&self.file)
            .add(&questions)
            .add_all(&self.defines)
            .add_all(self.options.nvcc_flags())
            .add(arch.to_string())
            .add_all(&self.toolkit.preferred);
        let compile = || self.load_or_compile(key.clone(), arch, &declared);
        let compiled = match self.sources.reach() {
            // A header that no key covers may change while the program runs.
            Reach::Anywhere => compile()?,
            _ => RECENT.get_or_make(key.clone().finish(), compile)?,
        };
        check_signature(&self.kernel, &declared, compiled.parameters, &self.file)?;
        compiled.module.kernel_named(&compiled.symbol, &self.kernel)
    }

    /// The result from the cache on disk, or else from NVRTC.
    fn load_or_compile(
        &self,
        key: Hasher,
        arch: Arch,
        declared: &[Layout],
    ) -> Result<Compiled, Error> {
        // A result on disk outlives this process, so its key must say which NVRTC made it.
        let location = Location::find(&self.toolkit);
        let key = match self.sources.reach() {
            Reach::OwnFiles => location.identify(key, false),
            Reach::Toolkit => location.identify(key, true),
            Reach::Anywhere => None,
        };
        let compile = || self.run_nvrtc(&location, arch, declared);
        let output = cache::on_disk(&self.kernel, key.map(Hasher::finish), compile)?;
        let image = if output.code.starts_with(ELF_MAGIC) {
            Image::from_cubin(&output.code)?
        } else {
            Image::from_ptx(&decode_text(&output.code))?
        };
        let answer = decode_text(&output.answer);
        let parameters = reflect::read_answer(&answer).ok_or_else(|| Error::Compile {
            module: self.file.clone(),
            log: format!("NVRTC describes the parameters in a form that is not known: {answer}"),
        })?;
        Ok(Compiled {
            parameters,
            module: Module::builder(&self.file).image(image).build()?,
            symbol: decode_text(&output.symbol).into_owned(),
        })
    }

    fn run_nvrtc(
        &self,
        location: &Location,
        arch: Arch,
        declared: &[Layout],
    ) -> Result<Output, Error> {
        let files = &self.sources.files;
        if !files.contains_key(&c_string(&self.file, self.file.as_str())?) {
            let paths = files.keys().filter_map(|path| path.to_str().ok());
            return Err(Error::no_such_kernel("the sources", &self.file, paths));
        }

        let nvrtc = Nvrtc::load(location)?;
        let (kind, target) = match nvrtc.fallback_for(arch) {
            Some(older) => (Code::Ptx, format!("compute_{}", older.short_name())),
            None => (Code::Machine, arch.to_string()),
        };
        let sources = Vec::from_iter(files.values().map(|text| text.as_bytes()));
        let questions = reflect::questions(&self.kernel, declared, &sources);
        // The questions are a file of their own, so that the log tells their errors from the user's.
        let text = format!("#include <{}>\n{questions}", self.file);
        let flags = self.flags(&target, nvrtc, location)?;

        let program = Program::new(&nvrtc.api, &c_string(&self.kernel, text)?, &self.sources)
            .ok_or_else(|| self.refusal("NVRTC cannot create a program".into()))?;
        let [symbol, answer] = program
            .compile([reflect::KERNEL, reflect::ANSWER], &flags)
            .ok_or_else(|| self.refusal(program.log()))?;
        Ok(Output {
            code: program.code(kind),
            symbol,
            answer,
        })
    }

    fn flags(&self, arch: &str, nvrtc: &Nvrtc, place: &Location) -> Result<Vec<CString>, Error> {
        let mut flags = vec![format!("-arch={arch}")];
        // We keep the result ourselves.
        if nvrtc.has_own_cache() {
            flags.push("--no-cache".into());
        }
        flags.extend(self.options.compiler_flags());
        flags.extend_from_slice(&self.defines);
        for flag in self.options.assembler_flags() {
            flags.push(format!("--ptxas-options={flag}"));
        }
        for directory in place.include_directories() {
            flags.push(format!("-I{}", directory.display()));
        }
        flags
            .iter()
            .map(|flag| c_string(flag, flag.as_str()))
            .collect()
    }

    /// Tells a wrong signature from code that does not compile.
    fn refusal(&self, log: String) -> Error {
        if reflect::has_other_fields(&log) {
            return Error::WrongSignature {
                kernel: self.kernel.clone(),
                reason: "a C++ struct does not have the fields of the Rust type in its place"
                    .into(),
            };
        }
        let module = self.file.clone();
        Error::Compile { module, log }
    }
}
