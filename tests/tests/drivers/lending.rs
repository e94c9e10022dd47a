//! Loans of many buffers, and the buffers that are made of others.

use crate::stand_in::{AMPERE, with_driver};
use ptx_runtime::cudarc::driver::CudaSlice;
use ptx_runtime::cudarc::driver::sys::CUresult;
use ptx_runtime::{Aliased, Graph, Launch, Lend, LentMut, lend};
use ptx_tests::kernels::features::consume;

ptx_runtime::kernel! {
    #[symbol = "consume"]
    #[unsafe(contract(threads = 1, block = 1, requires(from.len() > 0, to.len() > 0)))]
    fn consume_safely(from: &[i32], to: &mut [i32]);

    #[symbol = "consume"]
    #[unsafe(contract(threads = 1, block = 1, requires(from.is_empty())))]
    unsafe fn consume_nothing(from: &[i32], to: Option<&mut [i32]>);
}

const ONE: Launch = Launch::for_len(1);

#[derive(Lend)]
struct Pair<B>([B; 2]);

#[derive(Lend)]
struct Nested<B = CudaSlice<i32>, Other = CudaSlice<u8>> {
    #[lend(clone)]
    name: String,
    pairs: Vec<Pair<B>>,
    present: Option<Other>,
    absent: Option<B>,
}

#[derive(Lend)]
struct Cache<B> {
    layers: Vec<(B, B)>,
    boxed: Box<Pair<B>>,
    spare: Box<[B]>,
}

fn count(calls: &[String], word: &str) -> usize {
    calls.iter().filter(|call| call.contains(word)).count()
}

#[test]
fn a_struct_is_lent_with_every_buffer_in_it() {
    with_driver(|driver| {
        let main = driver.stream("main", AMPERE);
        let mut nested: Nested = Nested {
            name: "kept".into(),
            pairs: vec![Pair([driver.buffer("x", &main), driver.buffer("y", &main)])],
            present: Some(driver.buffer("z", &main)),
            absent: None,
        };
        lend(
            &main,
            &mut nested,
            |lent: &mut Nested<LentMut<'_, i32>, LentMut<'_, u8>>| {
                assert!(lent.name == "kept" && lent.present.is_some() && lent.absent.is_none());
                let [x, y] = &mut lent.pairs[0].0;
                consume_safely(&main, x, y)
            },
        )??;
        driver.expect(&[
            "main: wait for x.read",
            "main: wait for x.write",
            "main: wait for y.read",
            "main: wait for y.write",
            "main: wait for z.read",
            "main: wait for z.write",
            "main: consume<<<1x1x1, 1x1x1, 0>>>(x, y)",
            "main: wait for x.write",
            "main: record x.write",
            "main: wait for y.write",
            "main: record y.write",
            "main: wait for z.write",
            "main: record z.write",
        ]);
        lend(&main, &nested, |lent| {
            assert_eq!(lent.pairs[0].0[1].len(), 16)
        })?;
        let calls = driver.take_calls();
        for name in ["x", "y", "z"] {
            let of_this = |call| count(&calls, &format!("{call} {name}."));
            assert_eq!([of_this("wait for"), of_this("record")], [2, 1]);
        }
        Ok(())
    });
}

#[test]
fn containers_are_lent_whole_or_as_lists_of_references() {
    with_driver(|driver| {
        let main = driver.stream("main", AMPERE);
        let mut many: Vec<CudaSlice<i32>> = (0..20).map(|_| driver.buffer("b", &main)).collect();
        assert_eq!(lend(&main, &mut many, |lent| lent.len())?, 20);
        assert_eq!(count(&driver.take_calls(), "record b.write"), 20);
        assert_eq!(lend(&main, &many[5..], |lent| lent.len())?, 15);
        assert_eq!(count(&driver.take_calls(), "record b.read"), 15);

        let (written, read) = many.split_at_mut(2);
        let mixed = (
            Vec::from_iter(written),
            [&read[0], &read[1]],
            Some(&read[2]),
        );
        lend(&main, mixed, |(mut written, [first, _], last)| {
            consume_safely(&main, &first, &mut written[0])?;
            consume_safely(&main, &last.unwrap(), &mut written[1])
        })??;
        let calls = driver.take_calls();
        assert_eq!(
            [
                count(&calls, "record b.write"),
                count(&calls, "record b.read")
            ],
            [2, 3]
        );
        Ok(())
    });
}

#[test]
fn tuples_and_boxes_of_buffers_are_lent() {
    with_driver(|driver| {
        let main = driver.stream("main", AMPERE);
        let mut cache = Cache::<CudaSlice<i32>> {
            layers: vec![(driver.buffer("k", &main), driver.buffer("v", &main))],
            boxed: Box::new(Pair([driver.buffer("x", &main), driver.buffer("y", &main)])),
            spare: Box::new([driver.buffer("z", &main)]),
        };
        lend(&main, &mut cache, |cache| {
            let (keys, values) = &mut cache.layers[0];
            consume_safely(&main, keys, values)?;
            consume_safely(&main, &cache.boxed.0[1], &mut cache.spare[0])
        })??;
        let calls = driver.take_calls();
        assert_eq!(
            ["(k, v)", "(y, z)", "record"].map(|word| count(&calls, word)),
            [1, 1, 5]
        );

        assert_eq!(lend(&main, &cache.layers, |layers| layers[0].1.len())?, 16);
        driver.expect(&[
            "main: wait for k.write",
            "main: wait for v.write",
            "create event11",
            "main: record event11",
            "main: wait for k.read",
            "main: record k.read",
            "create event12",
            "main: record event12",
            "main: wait for v.read",
            "main: record v.read",
        ]);
        Ok(())
    });
}

#[test]
fn a_lent_buffer_splits_and_works_in_place() {
    with_driver(|driver| {
        let main = driver.stream("main", AMPERE);
        let mut x = driver.buffer("x", &main);
        lend(&main, &mut x, |mut x| {
            driver.take_calls();
            assert!(x.split_at_mut(17).is_none());
            let (front, mut back) = x.split_at_mut(6).unwrap();
            assert_eq!([front.len(), back.len()], [6, 10]);
            consume_safely(&main, &front, &mut back)?;
            unsafe { consume(&main, ONE.block(1), &back, &mut back.alias()) }
        })??;
        driver.expect(&[
            "main: consume<<<1x1x1, 1x1x1, 0>>>(x, x+24)",
            "main: consume<<<1x1x1, 1x1x1, 0>>>(x+24, x+24)",
            "main: wait for x.write",
            "main: record x.write",
        ]);
        Ok(())
    });
}

#[test]
fn an_empty_view_is_null_under_a_contract_and_only_there() {
    with_driver(|driver| {
        let main = driver.stream("main", AMPERE);
        let mut x = driver.buffer::<i32>("x", &main);
        lend(&main, &mut x, |mut x| {
            driver.take_calls();
            let (front, mut back) = x.split_at_mut(16).unwrap();
            let from = front.slice(2..2).unwrap();
            // SAFETY: the stand-in runs no kernel.
            unsafe {
                consume_nothing(&main, &from, Some(&mut back))?;
                consume(&main, ONE.block(1), &from, &mut front.alias())
            }
        })??;
        driver.expect(&[
            "main: consume<<<1x1x1, 1x1x1, 0>>>(null, null)",
            "main: consume<<<1x1x1, 1x1x1, 0>>>(x+8, x)",
            "main: wait for x.write",
            "main: record x.write",
        ]);
        Ok(())
    });
}

#[test]
fn an_aliased_view_is_ordered_as_a_write() {
    with_driver(|driver| {
        let main = driver.stream("main", AMPERE);
        let from = driver.buffer("from", &main);
        let mut x = driver.buffer::<i32>("x", &main);
        let launch_with = |to: &mut Aliased<'_, i32>| {
            unsafe { consume(&main, ONE.block(1), &from, to).unwrap() };
            let mut calls = driver.take_calls();
            calls.retain(|call| !call.contains("from.") && !call.contains("event"));
            calls
        };
        let launch = "main: consume<<<1x1x1, 1x1x1, 0>>>(from, x+8)";
        let writable = x.slice_mut(2..);
        assert_eq!(
            launch_with(&mut unsafe { Aliased::of(&writable) }),
            [
                "main: wait for x.read",
                "main: wait for x.write",
                launch,
                "main: record x.write"
            ]
        );
        // A view for reading cannot record a write, so the host waits in its place.
        let readable = x.slice(2..);
        assert_eq!(
            launch_with(&mut unsafe { Aliased::of(&readable) }),
            [
                "main: wait for x.write",
                "main: wait for x.read",
                launch,
                "main: synchronize"
            ]
        );
        Ok(())
    });
}

#[test]
fn a_graph_needs_a_stream_that_can_be_captured_and_a_run_to_replay() {
    with_driver(|driver| {
        let default = driver.default_stream(AMPERE);
        for stream in [default.context().per_thread_stream(), default] {
            let refused = Graph::new(&stream).unwrap_err().to_string();
            assert!(refused.contains("use the context's `new_stream`"));
        }
        let mut graph = Graph::new(&driver.stream("main", AMPERE))?;
        assert!(
            unsafe { graph.replay() }
                .unwrap_err()
                .to_string()
                .contains("nothing to replay")
        );
        // The stand-in has no graphs, which costs only those who use them.
        let refused = unsafe { graph.run(|| Ok(())) }.unwrap_err();
        assert_eq!(
            refused.driver_code(),
            Some(CUresult::CUDA_ERROR_NOT_SUPPORTED as u32)
        );
        Ok(())
    });
}
