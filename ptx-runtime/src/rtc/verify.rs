//! A Rust signature as C++ assertions, so that the compiler itself verifies it.

use crate::{
    dynamic::describe::{Access, Parameter},
    types::layout::{Kind, Layout, data_fields},
};
use ptx_manifest::{Scalar, join};
use std::fmt::Write;

/// Starts the message of each assertion. The compiler does not print backticks, so messages use `'`.
const MARK: &str = "ptx: ";

/// C++ that compiles only if `kernel` takes these parameters.
pub(super) fn checks(kernel: &str, parameters: &[Parameter]) -> String {
    let mut writer = Writer {
        text: String::new(),
        count: 0,
    };
    let mut assertions = format!(
        "static_assert(P::count == {0}, \"{MARK}it is declared with {0} parameters, but has another number\");\n",
        parameters.len()
    );
    for (index, Parameter { layout, access, .. }) in parameters.iter().enumerate() {
        let (ty, position) = (format!("bare<P::at<{index}>>"), index + 1);
        let mut assert = |condition: String, message: &str| {
            let _ = writeln!(
                assertions,
                "static_assert(P::count != {} || ({condition}), \"{MARK}parameter {position} {message}\");",
                parameters.len()
            );
        };
        let name = if layout.name.is_empty() {
            "that type".into()
        } else {
            format!("'{}'", layout.name)
        };
        if *access == Access::Value {
            assert(writer.matches(layout, &ty), &format!("is not of {name}"));
            continue;
        }
        assert(
            writer.points_to(layout, &ty),
            &format!("is not a pointer to {name}"),
        );
        if *access == Access::ReadOnly {
            assert(
                format!("same<const Pointer<{ty}>::to, Pointer<{ty}>::to>"),
                "is declared '&[T]', but is not 'const'",
            );
        }
    }
    format!(
        "{}using __ptx_kernel = decltype(&{kernel});\nnamespace __ptx {{\nusing P = Parameters<__ptx_kernel>;\n{}{assertions}}}\n",
        include_str!("verify.h"),
        writer.text
    )
}

/// What the log says is wrong with the signature, if anything.
pub(super) fn mismatch(log: &str) -> Option<String> {
    let errors = || log.lines().filter(|line| line.contains("error:"));
    if errors().any(|line| !line.starts_with("the signature")) {
        return None;
    }
    let failed = errors().find_map(|line| {
        Some(
            line.split_once(MARK)?
                .1
                .trim_end_matches('"')
                .replace('\'', "`"),
        )
    });
    failed.or_else(|| {
        errors()
            .any(|line| line.contains("binding"))
            .then(|| "a struct has other fields than its Rust type".into())
    })
}

struct Writer {
    text: String,
    count: usize,
}

impl Writer {
    fn points_to(&mut self, pointee: &Layout, ty: &str) -> String {
        let to = format!("bare<typename Pointer<{ty}>::to>");
        format!(
            "Pointer<{ty}>::is && (same<{to}, void> || {})",
            self.matches(pointee, &to)
        )
    }

    /// An expression that tells whether the C++ type `ty` has this layout.
    fn matches(&mut self, layout: &Layout, ty: &str) -> String {
        let extent = format!(
            "sizeof(T) == {} && alignof(T) == {}",
            layout.size.max(1),
            layout.align
        );
        let body = match layout.kind {
            Kind::Void => "return Is<false>();".into(),
            Kind::Scalar(scalar) => {
                format!(
                    "return Is<sizeof(T) == {} && ({})>();",
                    layout.size,
                    scalar_test(scalar)
                )
            }
            Kind::Pointer(pointee) => format!("return Is<({})>();", self.points_to(pointee, "T")),
            Kind::Array(element, len) => format!(
                "return Is<Array<T>::len == {len} && {}>();",
                self.matches(element, "bare<typename Array<T>::of>")
            ),
            Kind::Record(fields) if data_fields(fields).next().is_some() => {
                let names: Vec<_> = (0..data_fields(fields).count())
                    .map(|index| format!("f{index}"))
                    .collect();
                let tests = data_fields(fields).zip(&names).map(|(field, name)| {
                    self.matches(field.layout, &format!("bare<decltype({name})>"))
                });
                let tests = tests.collect::<Vec<_>>().join(" && ");
                format!(
                    "if constexpr (!__is_class(T) || !({extent})) return Is<false>(); else {{ auto& [{}] = *value; return Is<({tests})>(); }}",
                    join(&names)
                )
            }
            _ => format!("return Is<({extent})>();"),
        };
        self.count += 1;
        let _ = writeln!(
            self.text,
            "template <class T> __device__ auto check{}(T* value) {{ if constexpr (same<T, void>) return Is<false>(); else {{ {body} }} }}",
            self.count
        );
        format!("decltype(check{}(({ty}*)nullptr))::value", self.count)
    }
}

fn scalar_test(scalar: Scalar) -> String {
    let name = match scalar {
        Scalar::Bool => "bool",
        Scalar::F16 => "__half",
        Scalar::Bf16 => "__nv_bfloat16",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        Scalar::F8E4M3 => "__nv_fp8_e4m3",
        Scalar::F8E5M2 => "__nv_fp8_e5m2",
        _ => {
            return format!(
                "__is_enum(T) || is_{}signed<T>",
                if scalar.is_signed() { "" } else { "un" }
            );
        }
    };
    format!("same<T, {name}>")
}
