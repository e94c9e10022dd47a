use crate::*;
use ptx_runtime::{Aliased, lend};
use ptx_tests::kernels::features::{CONSUME, consume, produce};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Long enough for a consumer that does not wait to finish first.
const SLOW: i64 = 200_000_000;

struct Pipeline {
    producer: Arc<CudaStream>,
    consumer: Arc<CudaStream>,
    data: CudaSlice<i32>,
    seen: CudaSlice<i32>,
}

impl Pipeline {
    fn new() -> Self {
        let producer = stream();
        let consumer = stream();
        let data = put(&producer, &[0]);
        let seen = put(&consumer, &[0]);
        // Loading a kernel may synchronise, which would hide missing order.
        CONSUME.preload(producer.context()).unwrap();
        producer.context().synchronize().unwrap();
        Self {
            producer,
            consumer,
            data,
            seen,
        }
    }

    fn consume(&mut self) -> i32 {
        unsafe { consume(&self.consumer, one(), &self.data, &mut self.seen).unwrap() };
        get(&self.seen)[0]
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_consumer_on_another_stream_waits() -> Outcome {
    let mut p = Pipeline::new();
    unsafe { produce(&p.producer, one(), SLOW, 1, &mut p.data)? };
    assert_eq!(p.consume(), 1);
    unsafe {
        produce(
            &p.producer,
            one(),
            SLOW,
            2,
            &mut Aliased::new(&p.data).slice(..1).unwrap(),
        )?
    };
    assert_eq!(p.consume(), 2);
    lend(&p.producer, &mut p.data, |mut data| unsafe {
        produce(&p.producer, one(), SLOW, 3, &mut data)
    })??;
    assert_eq!(p.consume(), 3);
    Ok(())
}

/// Shows that the tests here can fail. compute-sanitizer runs kernels in turn, so it skips this one.
#[test]
#[ignore = "needs an NVIDIA GPU"]
fn without_ordering_the_consumer_runs_ahead() -> Outcome {
    let mut p = Pipeline::new();
    let address = ptx_runtime::DeviceAddr::of(&p.data, &p.producer);
    unsafe {
        produce(
            &p.producer,
            one(),
            SLOW,
            1,
            &mut ptx_runtime::Foreign::new(&p.producer, address, 1),
        )?
    };
    assert_eq!(p.consume(), 0);
    Ok(p.producer.synchronize()?)
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn lending_waits_on_entry_and_holds_on_other_streams() -> Outcome {
    let Pipeline {
        producer,
        consumer,
        mut data,
        mut seen,
    } = Pipeline::new();
    unsafe { produce(&producer, one(), SLOW, 1, &mut data)? };
    lend(&consumer, (&data, &mut seen), |(data, mut seen)| unsafe {
        consume(&consumer, one(), &data, &mut seen)
    })??;
    assert_eq!(get(&seen), [1]);
    lend(
        &consumer,
        (&mut data, &mut seen),
        |(mut data, mut seen)| unsafe {
            produce(&consumer, one(), 2 * SLOW, 2, &mut data)?;
            produce(&producer, one(), SLOW, 3, &mut data)?;
            consume(&consumer, one(), &data, &mut seen)
        },
    )??;
    assert_eq!(get(&seen), [3]);
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_panic_inside_a_loan_still_records_the_work() {
    let mut p = Pipeline::new();
    let result = catch_unwind(AssertUnwindSafe(|| {
        lend(&p.producer, &mut p.data, |mut data| {
            unsafe { produce(&p.producer, one(), SLOW, 1, &mut data).unwrap() };
            std::panic::resume_unwind(Box::new("on purpose"))
        })
    }));
    assert!(result.is_err());
    assert_eq!(p.consume(), 1);
}
