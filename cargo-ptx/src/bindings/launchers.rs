//! The declarations that `cargo ptx bindings` prints for launchers.

use ptx_manifest::{
    Interface, Kernel, Launcher, Type, Value,
    bindings::{Function, Param, Passing},
    join,
};

/// What the reader must do, since C++ does not tell.
pub(crate) const NOTE: &str = "\
// The launchers need `.launchers(true)` in build.rs. Review their pointers: each is taken for a
// buffer on the GPU, and one that points to host memory must become `*const T` or `*mut T`.\n\n";

const STREAM_TYPE: &str = "ptx_runtime::cudarc::driver::sys::CUstream";

/// The interface with a kernel for each launcher after its own, so that one inference names the
/// types of both. Such a kernel's last parameter is the launcher's result, if it has one.
pub(crate) fn as_kernels(interface: &Interface) -> Interface {
    let mut extended = interface.clone();
    for launcher in &interface.launchers {
        let mut params = launcher.params.clone();
        params.extend(has_result(launcher).then(|| launcher.result.clone()));
        extended.kernels.push(Kernel {
            item: launcher.item.clone(),
            params,
            ..Kernel::default()
        });
    }
    extended
}

/// Whether it returns a value whose type must be inferred.
fn has_result(launcher: &Launcher) -> bool {
    launcher.result.ty != Some(Type::Void) && !launcher.result.has_status_type()
}

/// `inferred` is the function for the kernel that [`as_kernels`] made of the launcher.
pub(crate) fn declare(launcher: &Launcher, inferred: &Function) -> String {
    let stream = launcher.params.iter().position(Value::is_stream);
    let mut params = Vec::new();
    for (position, (value, param)) in launcher.params.iter().zip(&inferred.params).enumerate() {
        let name = &param.name;
        params.push(if stream == Some(position) {
            format!("#[stream] {name}: {STREAM_TYPE}")
        } else if value.spelling.ends_with('&') {
            // Host code reads what a reference refers to.
            format!("{name}: {}", host_type(param))
        } else {
            param.to_string()
        });
    }
    let result = match inferred.params.last() {
        _ if launcher.result.has_status_type() => " -> Result<(), ptx_runtime::Error>".into(),
        Some(result) if has_result(launcher) => format!(" -> {}", host_type(result)),
        _ => String::new(),
    };

    let name = &inferred.name;
    let mut text = format!("    /// `{}`\n", launcher.signature());
    if *name != launcher.item.symbol {
        text += &format!("    #[symbol = {:?}]\n", launcher.item.symbol);
    }
    let params = join(params);
    text + &format!("    pub unsafe extern \"C\" fn {name}({params}){result};\n")
}

fn host_type(param: &Param) -> String {
    let ty = &param.ty;
    match param.passing {
        Passing::Value => ty.clone(),
        Passing::In => format!("*const {ty}"),
        Passing::Out => format!("*mut {ty}"),
    }
}
