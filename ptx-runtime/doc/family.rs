use ptx_runtime::{DeviceType, Error, Has, Kernel, kernel};

kernel! {
    #[symbol(f32 = "add_f32", i64 = "add_i64")]
    pub unsafe fn add<T>(a: &[T], b: T, out: &mut [T]);
}

type Add<T> = Kernel<(&'static [T], T, &'static mut [T])>;

/// With this bound, a type that has no kernel is a compile error.
fn checked_by_rustc<T: DeviceType>() -> Add<T>
where
    AddFamily: Has<T>,
{
    ADD.member::<T>()
}

/// Without it, such a type is an error at run time.
fn checked_at_run_time<T: DeviceType>() -> Result<Add<T>, Error> {
    ADD.of::<T>()
}
