//! NVIDIA's run-time compiler, loaded only when something must be compiled.

use super::{Sources, Toolkit};
use crate::{Arch, Error};
use libloading::Library;
use ptx_toolkit::{Env, Hasher, Tool};
use std::{
    collections::BTreeMap,
    ffi::{CStr, CString, c_char, c_int, c_void},
    path::{Path, PathBuf},
    ptr::{null, null_mut},
    sync::{Mutex, PoisonError},
};

type Program = *mut c_void;
type GetSize = unsafe extern "C" fn(Program, *mut usize) -> c_int;
type GetBytes = unsafe extern "C" fn(Program, *mut u8) -> c_int;

/// The library's path, or else the places that were searched before asking the system's loader.
pub(super) struct Location(Result<PathBuf, String>);

impl Location {
    pub(super) fn find(toolkit: &Toolkit) -> Self {
        Self(
            Tool::Nvrtc
                .find(&Env::default(), toolkit.preferred.as_deref())
                .map(|found| found.path),
        )
    }

    /// A file is known by its date, so that a cached result needs no load.
    pub(super) fn identify(&self, key: Hasher) -> Result<Hasher, Error> {
        self.0.as_ref().map_or_else(
            |_| Nvrtc::load(self).map(|nvrtc| key.clone().add(format!("{:?}", nvrtc.version))),
            |path| Ok(key.clone().add_program(path)),
        )
    }

    /// The toolkit's folders of headers.
    pub(super) fn includes(&self) -> Vec<PathBuf> {
        let roots = self
            .0
            .iter()
            .flat_map(|library| library.ancestors().skip(2).take(2));
        let include = roots
            .map(|root| root.join("include"))
            .find(|dir| dir.join("cuda_fp16.h").exists());
        include
            .into_iter()
            .flat_map(|dir| [dir.join("cccl"), dir])
            .collect()
    }
}

pub(super) struct Nvrtc {
    library: Library,
    version: [c_int; 2],
    /// Sorted, and not empty.
    archs: Vec<Arch>,
}

pub(super) struct Request<'a> {
    pub(super) sources: &'a Sources,
    pub(super) name: &'a CStr,
    pub(super) text: &'a CStr,
    pub(super) expression: &'a CStr,
    pub(super) flags: &'a [CString],
    pub(super) wants_ptx: bool,
}

fn open(path: &Path) -> Result<Library, libloading::Error> {
    // NVRTC loads its built-ins by name, and a wheel's folder is on no search path.
    let siblings = path
        .parent()
        .and_then(|dir| dir.read_dir().ok())
        .into_iter()
        .flatten()
        .flatten();
    for builtins in siblings.filter(|file| {
        file.file_name()
            .to_str()
            .is_some_and(|name| name.contains("nvrtc-builtins") && !name.contains("alt"))
    }) {
        // SAFETY: NVIDIA's libraries have no preconditions for being loaded.
        std::mem::forget(unsafe { Library::new(builtins.path()) });
    }
    // SAFETY: as above.
    unsafe { Library::new(path) }
}

impl Nvrtc {
    /// A library stays loaded, since it has threads and exit handlers of its own.
    pub(super) fn load(location: &Location) -> Result<&'static Self, Error> {
        static LOADED: Mutex<BTreeMap<Option<PathBuf>, &'static Nvrtc>> =
            Mutex::new(BTreeMap::new());
        let (mut loaded, path) = (
            LOADED.lock().unwrap_or_else(PoisonError::into_inner),
            location.0.clone().ok(),
        );
        if let Some(nvrtc) = loaded.get(&path) {
            return Ok(nvrtc);
        }
        let names: &[&str] = if cfg!(windows) {
            &["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"]
        } else {
            &["libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"]
        };
        let library = match &location.0 {
            Ok(path) => {
                open(path).map_err(|error| format!("{} cannot be loaded: {error}", path.display()))
            }
            Err(tried) => names
                .iter()
                .find_map(|name| open(name.as_ref()).ok())
                .ok_or_else(|| format!("{tried}\n  the system's libraries: not there")),
        };
        let mut nvrtc = Self {
            library: library.map_err(|reason| Error::ToolNotFound { reason })?,
            version: [0; 2],
            archs: Vec::new(),
        };
        let ([mut major, mut minor], mut count) = ([0; 2], 0);
        // SAFETY: the types are those of nvrtc.h, and the list has the length that NVRTC asks for.
        let numbers = unsafe {
            nvrtc.function::<unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int>(
                "nvrtcVersion",
            )?(&mut major, &mut minor);
            nvrtc.function::<unsafe extern "C" fn(*mut c_int) -> c_int>(
                "nvrtcGetNumSupportedArchs",
            )?(&mut count);
            let mut numbers = vec![0u32; count.unsigned_abs() as usize];
            nvrtc.function::<unsafe extern "C" fn(*mut u32) -> c_int>("nvrtcGetSupportedArchs")?(
                numbers.as_mut_ptr(),
            );
            numbers
        };
        (nvrtc.version, nvrtc.archs) = (
            [major, minor],
            numbers
                .iter()
                .map(|number| Arch::new(number / 10, number % 10))
                .collect(),
        );
        nvrtc.archs.sort();
        if nvrtc.archs.is_empty() {
            return Err(Error::ToolNotFound {
                reason: "NVRTC lists no target".into(),
            });
        }
        Ok(loaded.entry(path).or_insert(Box::leak(Box::new(nvrtc))))
    }

    /// # Safety
    ///
    /// `F` must be the function's type.
    unsafe fn function<F: Copy>(&self, name: &str) -> Result<F, Error> {
        // SAFETY: passed on to the caller; the library is never unloaded.
        unsafe { self.library.get::<F>(name) }
            .map(|function| *function)
            .map_err(|_| Error::ToolNotFound {
                reason: format!("this NVRTC has no `{name}`"),
            })
    }

    /// Whether it starts the driver to keep results in that one's cache, unless it is told not to.
    pub(super) fn has_own_cache(&self) -> bool {
        self.version >= [12, 9]
    }

    pub(super) fn newest(&self) -> Arch {
        self.archs[self.archs.len() - 1]
    }

    /// The newest target whose PTX serves `arch`, if NVRTC does not know that one itself.
    pub(super) fn fallback_for(&self, arch: Arch) -> Option<Arch> {
        let plain = Arch::new(arch.major(), arch.minor());
        self.archs
            .iter()
            .copied()
            .rfind(|known| *known <= plain)
            .filter(|known| *known != plain)
    }

    /// The cubin or PTX and the kernel's symbol, or as the inner error the compiler's log.
    pub(super) fn compile(
        &self,
        request: &Request<'_>,
    ) -> Result<Result<[Vec<u8>; 2], String>, Error> {
        type Strings = *const *const c_char;
        let (names, texts): (Vec<_>, Vec<_>) = request
            .sources
            .files
            .iter()
            .map(|(name, text)| (name.as_ptr(), text.as_ptr()))
            .unzip();
        let flags: Vec<_> = request.flags.iter().map(|flag| flag.as_ptr()).collect();
        // SAFETY: the types are those of nvrtc.h. Each list has the length that is passed with it,
        // each buffer the size that NVRTC asks for, and the symbol is copied before its program ends.
        unsafe {
            let create: unsafe extern "C" fn(
                *mut Program,
                *const c_char,
                *const c_char,
                c_int,
                Strings,
                Strings,
            ) -> c_int = self.function("nvrtcCreateProgram")?;
            let add_name: unsafe extern "C" fn(Program, *const c_char) -> c_int =
                self.function("nvrtcAddNameExpression")?;
            let compile: unsafe extern "C" fn(Program, c_int, Strings) -> c_int =
                self.function("nvrtcCompileProgram")?;
            let lowered: unsafe extern "C" fn(Program, *const c_char, *mut *const c_char) -> c_int =
                self.function("nvrtcGetLoweredName")?;
            let destroy: unsafe extern "C" fn(*mut Program) -> c_int =
                self.function("nvrtcDestroyProgram")?;
            let getter = |what: &str| {
                Ok::<(GetSize, GetBytes), Error>((
                    self.function(&format!("nvrtcGet{what}Size"))?,
                    self.function(&format!("nvrtcGet{what}"))?,
                ))
            };
            let (log, code) = (
                getter("ProgramLog")?,
                getter(if request.wants_ptx { "PTX" } else { "CUBIN" })?,
            );

            let (mut program, mut symbol) = (null_mut(), null());
            if create(
                &mut program,
                request.text.as_ptr(),
                request.name.as_ptr(),
                names.len() as c_int,
                texts.as_ptr(),
                names.as_ptr(),
            ) != 0
            {
                return Ok(Err("NVRTC cannot create a program".into()));
            }
            let get = |(size, bytes): (GetSize, GetBytes)| {
                let mut len = 0;
                let mut buffer = if size(program, &mut len) == 0 {
                    vec![0; len]
                } else {
                    Vec::new()
                };
                if buffer.is_empty() || bytes(program, buffer.as_mut_ptr()) != 0 {
                    Vec::new()
                } else {
                    buffer
                }
            };
            let compiled = add_name(program, request.expression.as_ptr()) == 0
                && compile(program, flags.len() as c_int, flags.as_ptr()) == 0
                && lowered(program, request.expression.as_ptr(), &mut symbol) == 0;
            let result = match compiled {
                true => Ok([get(code), CStr::from_ptr(symbol).to_bytes().to_vec()]),
                false => Err(String::from_utf8_lossy(&get(log))
                    .trim_end_matches('\0')
                    .to_owned()),
            };
            destroy(&mut program);
            Ok(result)
        }
    }
}
