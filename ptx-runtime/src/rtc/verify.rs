//! A Rust signature as C++ assertions, so that the compiler itself verifies it.
//!
//! Each Rust type becomes a function template whose return type says whether a C++ type matches
//! it. They are never called, only named in `decltype`. `verify.h` has the traits that they use.

use crate::{
    dynamic::{Access, Parameter},
    types::{Field, Kind, Layout, data_fields},
};
use ptx_manifest::{Scalar, join};

/// What the compiler's log calls the file of checks.
pub(super) const FILE_NAME: &str = "the signature";

/// Starts the message of each assertion, so that it can be found in the log. The compiler does not
/// print backticks, so messages quote with `'`.
const MARK: &str = "ptx: ";

/// C++ that compiles only if `kernel` takes these parameters.
pub(super) fn checks(kernel: &str, parameters: &[Parameter]) -> String {
    let count = parameters.len();
    let mut matchers = Matchers::default();
    let mut assertions = format!(
        "static_assert(P::count == {count}, \
         \"{MARK}it is declared with {count} parameters, but has another number\");\n"
    );
    for (index, parameter) in parameters.iter().enumerate() {
        let position = index + 1;
        let ty = format!("bare<P::at<{index}>>");
        for Requirement {
            condition,
            complaint,
        } in requirements(parameter, &ty, &mut matchers)
        {
            // With a wrong count, that is the only error worth reporting.
            assertions += &format!(
                "static_assert(P::count != {count} || ({condition}), \
                 \"{MARK}parameter {position} {complaint}\");\n"
            );
        }
    }
    let traits = include_str!("verify.h");
    let definitions = matchers.definitions;
    format!(
        "{traits}using __ptx_kernel = decltype(&{kernel});\n\
         namespace __ptx {{\n\
         using P = Parameters<__ptx_kernel>;\n\
         {definitions}{assertions}}}\n"
    )
}

/// What the log says is wrong with the signature, if anything.
pub(super) fn mismatch(log: &str) -> Option<String> {
    let errors: Vec<&str> = log.lines().filter(|line| line.contains("error:")).collect();
    // An error in the user's own code can make the checks fail too, and is the one to show.
    if errors.iter().any(|line| !line.starts_with(FILE_NAME)) {
        return None;
    }
    for line in &errors {
        if let Some((_, message)) = line.split_once(MARK) {
            return Some(message.trim_end_matches('"').replace('\'', "`"));
        }
    }
    // A structured binding with the wrong number of names is an error before any assertion.
    if errors.iter().any(|line| line.contains("binding")) {
        return Some("a struct has other fields than its Rust type".into());
    }
    None
}

/// A C++ condition, and what to say of a parameter that fails it.
struct Requirement {
    condition: String,
    complaint: String,
}

/// What the C++ type `ty` must satisfy to be this parameter.
fn requirements(parameter: &Parameter, ty: &str, matchers: &mut Matchers) -> Vec<Requirement> {
    let layout = parameter.layout;
    let name = match layout.name {
        "" => "that type".into(),
        name => format!("'{name}'"),
    };
    if parameter.access == Access::Value {
        return vec![Requirement {
            condition: matchers.matches(layout, ty),
            complaint: format!("is not of {name}"),
        }];
    }
    let mut requirements = vec![Requirement {
        condition: matchers.points_to(layout, ty),
        complaint: format!("is not a pointer to {name}"),
    }];
    if parameter.access == Access::ReadOnly {
        requirements.push(Requirement {
            condition: format!("same<const Pointer<{ty}>::to, Pointer<{ty}>::to>"),
            complaint: "is declared '&[T]', but is not 'const'".into(),
        });
    }
    requirements
}

/// The function templates that the conditions so far refer to.
#[derive(Default)]
struct Matchers {
    definitions: String,
    count: usize,
}

impl Matchers {
    /// A condition that holds if the C++ type `ty` points to this layout, or to `void`.
    fn points_to(&mut self, pointee: &Layout, ty: &str) -> String {
        let target = format!("bare<typename Pointer<{ty}>::to>");
        let matches = self.matches(pointee, &target);
        format!("Pointer<{ty}>::is && (same<{target}, void> || {matches})")
    }

    /// A condition that holds if the C++ type `ty` has this layout.
    fn matches(&mut self, layout: &Layout, ty: &str) -> String {
        // The body comes first, since it defines the matchers that this one uses.
        let body = self.body(layout);
        self.count += 1;
        let name = format!("check{}", self.count);
        // `void` is ruled out first, because even its `sizeof` is an error.
        self.definitions += &format!(
            "template <class T> __device__ auto {name}(T* value) {{ \
             if constexpr (same<T, void>) return Is<false>(); else {{ {body} }} }}\n"
        );
        format!("decltype({name}(({ty}*)nullptr))::value")
    }

    /// The statements of the matcher for a layout. They see `T`, and `value` of type `T*`.
    fn body(&mut self, layout: &Layout) -> String {
        // An empty C++ struct has one byte.
        let size = layout.size.max(1);
        let same_size = format!("sizeof(T) == {size} && alignof(T) == {}", layout.align);
        match layout.kind {
            Kind::Void => "return Is<false>();".into(),
            Kind::Scalar(scalar) => {
                let is_scalar = scalar_condition(scalar);
                format!("return Is<sizeof(T) == {size} && ({is_scalar})>();")
            }
            Kind::Pointer(pointee) => format!("return Is<({})>();", self.points_to(pointee, "T")),
            Kind::Array(element, len) => {
                let elements_match = self.matches(element, "bare<typename Array<T>::of>");
                format!("return Is<Array<T>::len == {len} && {elements_match}>();")
            }
            Kind::Record(fields) if data_fields(fields).next().is_some() => {
                self.struct_body(fields, &same_size)
            }
            _ => format!("return Is<({same_size})>();"),
        }
    }

    /// C++ cannot list a struct's fields, but a structured binding gives each a name and a type.
    fn struct_body(&mut self, fields: &'static [Field], same_size: &str) -> String {
        let mut names = Vec::new();
        let mut conditions = Vec::new();
        for (index, field) in data_fields(fields).enumerate() {
            let name = format!("f{index}");
            conditions.push(self.matches(field.layout, &format!("bare<decltype({name})>")));
            names.push(name);
        }
        let names = join(&names);
        let fields_match = conditions.join(" && ");
        format!(
            "if constexpr (!__is_class(T) || !({same_size})) return Is<false>(); \
             else {{ auto& [{names}] = *value; return Is<({fields_match})>(); }}"
        )
    }
}

/// A condition that holds if `T` is this kind of scalar. Its size is checked apart.
fn scalar_condition(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "same<T, bool>",
        Scalar::F16 => "same<T, __half>",
        Scalar::Bf16 => "same<T, __nv_bfloat16>",
        Scalar::F32 => "same<T, float>",
        Scalar::F64 => "same<T, double>",
        Scalar::F8E4M3 => "same<T, __nv_fp8_e4m3>",
        Scalar::F8E5M2 => "same<T, __nv_fp8_e5m2>",
        integer if integer.is_signed() => "__is_enum(T) || is_signed<T>",
        _ => "__is_enum(T) || is_unsigned<T>",
    }
}
