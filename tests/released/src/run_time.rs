//! The modules `dynamic` and `rtc`.

use crate::shared::Auto;
use ptx_runtime::dynamic::{Checkable, Image, Kernel, Module, ModuleBuilder, Shared};
use ptx_runtime::rtc::{
    self, CppStandard, LoadCaching, OptLevel, Options, Sources, Specialization, StoreCaching,
    Toolkit, include_dir::Dir,
};
use ptx_runtime::{AnyBits, Arch, DeviceType, Error, Holder, Signature, Target};
use std::{
    fmt::{Debug, Display},
    path::Path,
};

options!();

fn images() {
    implements!(Image: Auto + Clone + Debug);
    let _: fn(&str) -> Result<rtc::Image, Error> = Image::from_ptx;
    let _: fn(&[u8]) -> Result<Image, Error> = Image::from_cubin;
    let _: fn(&[u8]) -> Result<Image, Error> = Image::from_fatbin;
    let _: fn(&Image) -> &[u8] = Image::as_bytes;
    let _: fn(&Image) -> Vec<Target> = Image::targets;
}

fn modules<Text: Into<String>, S: Checkable>() {
    implements!(Module, ModuleBuilder, Kernel<S>: Auto + Clone + Debug);
    implements!(Shared: Auto + Clone + Holder);
    let _: fn(Text) -> ModuleBuilder = Module::builder;
    let _: fn(ModuleBuilder, Image) -> ModuleBuilder = ModuleBuilder::image;
    let _: fn(ModuleBuilder, Text) -> ModuleBuilder = ModuleBuilder::opencl;
    let _: fn(ModuleBuilder) -> Result<Module, Error> = ModuleBuilder::build;
    let _: fn(&Module, Arch) -> Option<&Image> = Module::image_for;
    let _: fn(&Module) -> Option<&str> = Module::opencl;
    let _: fn(&Module, &str) -> Result<ptx_runtime::Kernel<S, Shared>, Error> = Module::kernel::<S>;
    let _: fn(&Module, &str) -> Result<Kernel<S>, Error> = Module::kernel;
}

fn checkable<S: Checkable, T: DeviceType, Bits: AnyBits>() {
    implements!(S: Signature);
    implements!(T, &[T], Option<&[T]>, &mut [Bits], Option<&mut [Bits]>: Checkable);
    implements!((), (S,): Checkable);
    implements!(
        (S, S, S, S, S, S, S, S, S, S, S, S, S, S, S, S, S, S, S, S, S, S, S, S): Checkable
    );
}

fn toolkits<P: AsRef<Path>>() {
    implements!(Toolkit: Auto + Clone + Debug + Default);
    let _: fn() -> Toolkit = Toolkit::new;
    let _: fn(Toolkit, P) -> Toolkit = Toolkit::prefer;
    let _: fn(&Toolkit) -> Result<Arch, Error> = Toolkit::newest_arch;
    let _: fn(&Toolkit, &str, Arch, &Options) -> Result<Image, Error> = Toolkit::assemble;
    let _: fn(&str, Arch, &Options) -> Result<Image, Error> = rtc::assemble;
}

fn sources<Name: AsRef<str>, Text: AsRef<[u8]>, Files: IntoIterator<Item = (Name, Text)>>() {
    implements!(Sources: Auto + Clone + Debug);
    let _: fn(Files) -> Result<Sources, Error> = Sources::from_files;
    let _: fn(&Dir<'_>) -> Result<Sources, Error> = Sources::from_dir;
}

fn specializations<Name: Into<String>, Value: Display, S: Checkable>() {
    implements!(Specialization: Auto + Clone + Debug);
    let _: fn(&Sources, &str, Name) -> Specialization = Specialization::new;
    let _: fn(Specialization, &str, Value) -> Specialization = Specialization::define;
    let _: fn(Specialization, Options) -> Specialization = Specialization::options;
    let _: fn(Specialization, Toolkit) -> Specialization = Specialization::toolkit;
    let _: fn(&Specialization, Arch) -> Result<Kernel<S>, Error> = Specialization::compile::<S>;
}
