//! Text as programs on Windows read and write it.
//!
//! NVIDIA's tools know only the machine's code page, and cl.exe prints in it. A character that
//! the code page lacks becomes a similar one, or a question mark. Other systems have only UTF-8.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

/// An encoding of text as bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CodePage {
    /// The one of a program's arguments and files, such as 1252.
    Ansi = 0,
    /// The one of the console, such as 437.
    Oem = 1,
}

impl CodePage {
    /// The text that these bytes stand for.
    pub fn decode(self, bytes: &[u8]) -> String {
        system::decode(self, bytes)
    }

    /// What is left of the text once it has been written in this code page.
    pub fn narrow(self, text: &str) -> String {
        self.decode(&system::encode(self, text))
    }
}

/// The text that a tool printed, with LF line ends.
pub fn decode_output(bytes: &[u8]) -> String {
    // Messages may quote a source in UTF-8 beside a path in the code page.
    let decode_line = |line| match str::from_utf8(line) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => CodePage::Ansi.decode(line).into(),
    };
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    String::from_iter(lines.map(decode_line)).replace("\r\n", "\n")
}

/// A spelling of an existing path that NVIDIA's tools can take, if it has any.
pub fn in_code_page(path: &Path) -> Option<PathBuf> {
    spelling_with(path, |text| CodePage::Ansi.narrow(text) == text)
}

/// A spelling of an existing path that `is_fit`, if need be with the short names of Windows.
pub fn spelling_with(path: &Path, is_fit: impl Fn(&str) -> bool) -> Option<PathBuf> {
    if is_fit(&path.to_string_lossy()) {
        return Some(path.into());
    }
    // Only the directories that need it are shortened, since tools go by the names of others.
    let mut short = PathBuf::new();
    for part in path {
        short.push(part);
        if !is_fit(&part.to_string_lossy()) {
            short.set_file_name(system::short_path(&short)?.file_name()?);
        }
    }
    is_fit(&short.to_string_lossy()).then_some(short)
}

#[cfg(not(windows))]
mod system {
    use super::{CodePage, Path, PathBuf};

    pub(super) fn decode(_: CodePage, bytes: &[u8]) -> String {
        ptx_manifest::decode_text(bytes).into_owned()
    }

    pub(super) fn encode(_: CodePage, text: &str) -> Vec<u8> {
        text.into()
    }

    pub(super) fn short_path(_: &Path) -> Option<PathBuf> {
        None
    }
}

#[cfg(windows)]
mod system {
    use super::{CodePage, Path, PathBuf};
    use std::{
        ffi::OsString,
        os::windows::ffi::{OsStrExt, OsStringExt},
        ptr,
    };

    /// No code page takes more bytes for one unit of UTF-16.
    const MOST_BYTES_A_UNIT: usize = 4;
    const LONGEST_PATH: usize = 32_768;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn MultiByteToWideChar(
            code_page: u32,
            flags: u32,
            bytes: *const u8,
            byte_count: i32,
            units: *mut u16,
            capacity: i32,
        ) -> i32;
        fn WideCharToMultiByte(
            code_page: u32,
            flags: u32,
            units: *const u16,
            unit_count: i32,
            bytes: *mut u8,
            capacity: i32,
            replacement: *const u8,
            has_replaced: *mut i32,
        ) -> i32;
        fn GetShortPathNameW(long: *const u16, short: *mut u16, capacity: u32) -> u32;
    }

    pub(super) fn decode(page: CodePage, bytes: &[u8]) -> String {
        let mut units = vec![0; bytes.len()];
        // SAFETY: neither buffer is shorter than the length that goes with it.
        let written = unsafe {
            MultiByteToWideChar(
                page as u32,
                0,
                bytes.as_ptr(),
                length(bytes),
                units.as_mut_ptr(),
                length(&units),
            )
        };
        units.truncate(written as usize);
        String::from_utf16_lossy(&units)
    }

    pub(super) fn encode(page: CodePage, text: &str) -> Vec<u8> {
        let units = Vec::from_iter(text.encode_utf16());
        let mut bytes = vec![0; MOST_BYTES_A_UNIT * units.len()];
        // SAFETY: neither buffer is shorter than the length that goes with it, and the last two
        // arguments are optional.
        let written = unsafe {
            WideCharToMultiByte(
                page as u32,
                0,
                units.as_ptr(),
                length(&units),
                bytes.as_mut_ptr(),
                length(&bytes),
                ptr::null(),
                ptr::null_mut(),
            )
        };
        bytes.truncate(written as usize);
        bytes
    }

    /// The path with MS-DOS's names of eight and three characters, where the drive keeps those.
    pub(super) fn short_path(path: &Path) -> Option<PathBuf> {
        let long = Vec::from_iter(path.as_os_str().encode_wide().chain([0]));
        let mut short = vec![0; LONGEST_PATH];
        // SAFETY: the input ends with a null, and the output has that capacity.
        let written =
            unsafe { GetShortPathNameW(long.as_ptr(), short.as_mut_ptr(), LONGEST_PATH as u32) };
        let short = short.get(..written as usize)?;
        (!short.is_empty()).then(|| OsString::from_wide(short).into())
    }

    fn length<T>(buffer: &[T]) -> i32 {
        buffer.len().try_into().unwrap_or(i32::MAX)
    }
}
