//! What `Graph::run` captures, and what it refuses.

use crate::*;
use libloading::Library;
use ptx_runtime::{Error, Graph, LentMut, Pinned, Queue, lend};
use ptx_tests::contracted::axpy;
use std::{
    ffi::{c_int, c_void},
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    ptr::null_mut,
};

/// A graph on a created stream, with two lent buffers.
struct Setup<'scope> {
    stream: Arc<CudaStream>,
    graph: Graph,
    /// It has 1, 2, 3 and 4.
    x: LentMut<'scope, f32>,
    /// It starts as four zeros.
    y: LentMut<'scope, f32>,
}

fn with_graph(test: impl FnOnce(Setup<'_>) -> Outcome) -> Outcome {
    let stream = stream();
    let mut x = put(&stream, &[1.0, 2.0, 3.0, 4.0]);
    let mut y = put(&stream, &[0.0; 4]);
    let graph = Graph::new(&stream)?;
    lend(&stream, (&mut x, &mut y), |(x, y)| {
        let stream = stream.clone();
        test(Setup {
            stream,
            graph,
            x,
            y,
        })
    })?
}

impl Setup<'_> {
    /// Asserts that a failed run launched nothing, and that the graph and the stream still work.
    fn assert_recovered(mut self) -> Outcome {
        let Self {
            stream,
            graph,
            x,
            y,
        } = &mut self;
        assert_fails(unsafe { graph.replay() }, &["nothing to replay"]);
        axpy(stream, 1.0, x, y)?;
        unsafe { graph.run(|| axpy(stream, 10.0, x, y))? };
        assert_eq!(stream.download(y)?, [11.0, 22.0, 33.0, 44.0]);
        Ok(())
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_changed_value_or_pointer_updates_the_graph_and_a_replay_repeats_the_last_run() -> Outcome {
    with_graph(
        |Setup {
             stream,
             mut graph,
             x,
             mut y,
         }| {
            for i in 0..4 {
                let from = x.slice(3 - i..4 - i).unwrap();
                let mut to = y.slice_mut(i..=i).unwrap();
                let returned = unsafe {
                    graph.run(|| axpy(&stream, 1.0 + i as f32, &from, &mut to).map(|()| i))?
                };
                assert_eq!(returned, i);
            }
            assert_eq!(format!("{graph:?}"), "Graph { executables: 1, .. }");
            unsafe { graph.replay()? };
            assert_eq!(stream.download(&y)?, [4.0, 6.0, 6.0, 8.0]);
            Ok(())
        },
    )
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_changed_shape_gets_a_graph_of_its_own_and_only_a_few_are_kept() -> Outcome {
    with_graph(
        |Setup {
             stream,
             mut graph,
             x,
             mut y,
         }| {
            let mut run = |graph: &mut Graph, launches| unsafe {
                graph.run(|| (0..launches).try_for_each(|_| axpy(&stream, 1.0, &x, &mut y)))
            };
            for launches in [1, 3, 0, 1, 3] {
                run(&mut graph, launches)?;
            }
            assert_eq!(format!("{graph:?}"), "Graph { executables: 3, .. }");
            for launches in 1..=20 {
                run(&mut graph, launches)?;
            }
            assert_eq!(format!("{graph:?}"), "Graph { executables: 8, .. }");
            assert_eq!(stream.download(&y)?[0], 8.0 + 210.0);
            Ok(())
        },
    )
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_grid_and_a_temporary_may_grow() -> Outcome {
    with_graph(
        |Setup {
             stream,
             mut graph,
             x,
             mut y,
         }| {
            for len in [4, 1000, 1 << 22, 4] {
                let work = || {
                    let mut ones = stream.zeros::<f32>(len)?;
                    let mut twos = stream.zeros::<f32>(len)?;
                    stream.copy(&x, &mut ones.slice_mut(len - 4..))?;
                    axpy(&stream, 2.0, &ones, &mut twos)?;
                    axpy(&stream, 1.0, &twos.slice(len - 4..), &mut y)
                };
                unsafe { graph.run(work)? };
            }
            unsafe { graph.replay()? };
            assert_eq!(stream.download(&y)?, [10.0, 20.0, 30.0, 40.0]);
            Ok(())
        },
    )
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_call_of_cublas_is_captured() -> Outcome {
    type Handle = *mut c_void;
    type Create = unsafe extern "C" fn(*mut Handle) -> c_int;
    type SetStream = unsafe extern "C" fn(Handle, *mut c_void) -> c_int;
    type Destroy = unsafe extern "C" fn(Handle) -> c_int;
    #[rustfmt::skip]
    type Gemm = unsafe extern "C" fn(
        Handle, c_int, c_int, c_int, c_int, c_int, &f32, u64, c_int, u64, c_int, &f32, u64, c_int,
    ) -> c_int;

    with_graph(
        |Setup {
             stream,
             mut graph,
             x,
             mut y,
         }| unsafe {
            let cublas = Box::leak(Box::new(Library::new("libcublas.so").unwrap()));
            let mut handle = null_mut();
            assert_eq!(
                cublas.get::<Create>("cublasCreate_v2").unwrap()(&mut handle),
                0
            );
            let set_stream = cublas.get::<SetStream>("cublasSetStream_v2").unwrap();
            assert_eq!(set_stream(handle, stream.cu_stream().cast()), 0);
            let gemm = cublas.get::<Gemm>("cublasSgemm_v2").unwrap();

            // y = factor * x * x + x, for matrices of two rows.
            let matrix = x.addr().get();
            for factor in [1.0, 2.0] {
                graph.run(|| {
                    let out = y.addr().get();
                    assert_eq!(
                        gemm(
                            handle, 0, 0, 2, 2, 2, &factor, matrix, 2, matrix, 2, &0.0, out, 2
                        ),
                        0
                    );
                    axpy(&stream, 1.0, &x, &mut y)
                })?;
            }
            assert_eq!(stream.download(&y)?, [15.0, 22.0, 33.0, 48.0]);
            // Only if the product is in the graph does a replay overwrite `y`.
            graph.replay()?;
            assert_eq!(stream.download(&y)?, [15.0, 22.0, 33.0, 48.0]);
            assert_eq!(
                cublas.get::<Destroy>("cublasDestroy_v2").unwrap()(handle),
                0
            );
            Ok(())
        },
    )
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_copy_with_ordinary_host_memory_is_an_error() -> Outcome {
    with_graph(|mut setup| {
        let Setup {
            stream,
            graph,
            x,
            y,
        } = &mut setup;
        unsafe {
            // The copy takes the place of a kernel, in a graph that has as many nodes as before.
            graph.run(|| axpy(stream, 0.0, x, y))?;
            let upload = graph.run(|| Ok(stream.memcpy_htod(&[9.0; 4], y)?));
            assert_fails(upload, &["ordinary host memory"]);
            assert_fails(
                graph.run(|| Ok(stream.clone_dtoh(x)?)),
                &["ordinary host memory"],
            );
            assert_fails(
                graph.run(|| stream.upload_into(&[9.0; 4], y)),
                &["outside the capture"],
            );
            assert_fails(graph.run(|| stream.download(x)), &["outside the capture"]);
        }
        setup.assert_recovered()
    })
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_copy_with_pinned_memory_is_captured() -> Outcome {
    with_graph(
        |Setup {
             stream,
             mut graph,
             mut y,
             ..
         }| {
            let mut pinned = Pinned::new(unsafe { stream.context().alloc_pinned::<f32>(4)? })?;
            for value in [1.0, 2.0] {
                pinned.as_mut_slice()?.fill(value);
                lend(&stream, &mut pinned, |mut pinned| unsafe {
                    graph.run(|| {
                        stream.copy(&pinned, &mut y)?;
                        axpy(&stream, 2.0, &pinned, &mut y)?;
                        stream.copy(&y, &mut pinned)
                    })
                })??;
                assert_eq!(pinned.as_slice()?, [3.0 * value; 4]);
            }
            Ok(())
        },
    )
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn an_error_or_a_panic_ends_the_capture() -> Outcome {
    with_graph(|mut setup| {
        let Setup {
            stream,
            graph,
            x,
            y,
        } = &mut setup;
        unsafe { graph.run(|| Ok(()))? };
        let failing = || {
            let temporary = stream.zeros::<f32>(3)?;
            axpy(stream, 1.0, x, y)?;
            axpy(stream, 1.0, &temporary, y)
        };
        assert!(matches!(
            unsafe { graph.run(failing) },
            Err(Error::BrokenContract { .. })
        ));

        let own_error = || -> Result<(), Box<dyn std::error::Error>> { Err("mine".into()) };
        assert_eq!(
            unsafe { graph.run_with_error(own_error) }
                .unwrap_err()
                .to_string(),
            "mine"
        );

        let panicking = || -> Outcome {
            let _temporary = stream.zeros::<f32>(3)?;
            axpy(stream, 1.0, x, y)?;
            resume_unwind(Box::new("on purpose"))
        };
        assert!(catch_unwind(AssertUnwindSafe(|| unsafe { graph.run(panicking) })).is_err());
        setup.assert_recovered()
    })
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn what_cannot_be_captured_is_an_error() -> Outcome {
    with_graph(|mut setup| {
        let Setup {
            stream,
            graph,
            x,
            y,
        } = &mut setup;
        let not_lent = put(stream, &[1.0; 4]);
        let mut inner = Graph::new(stream)?;
        unsafe {
            assert_fails(
                graph.run(|| axpy(stream, 1.0, &not_lent, y)),
                &["`lend` the buffers"],
            );
            assert_fails(
                graph.run(|| Ok(stream.synchronize()?)),
                &["CAPTURE_UNSUPPORTED"],
            );
            let waits = || {
                axpy(stream, 1.0, x, y)?;
                Ok(stream.synchronize().is_ok())
            };
            assert_fails(graph.run(waits), &["cannot be captured"]);
            assert_fails(graph.run(|| stream.zeros::<f32>(4)), &["kept a buffer"]);
            assert_fails(graph.run(|| inner.run(|| Ok(()))), &["captured already"]);
        }
        setup.assert_recovered()
    })
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn work_on_another_stream_must_join_and_come_back() -> Outcome {
    with_graph(
        |Setup {
             ref stream,
             mut graph,
             ..
         }| {
            let side = crate::stream();
            let from = put(&side, &[1.0]);
            let mut to = put(&side, &[0.0]);
            lend(&side, (&from, &mut to), |(from, mut to)| unsafe {
                // The kernel is warm, so the fast path must notice.
                axpy(&side, 1.0, &from, &mut to)?;
                side.synchronize()?;
                assert_fails(
                    graph.run(|| axpy(&side, 10.0, &from, &mut to)),
                    &["would run at once"],
                );
                let unjoined = graph.run(|| {
                    side.join(stream)?;
                    axpy(&side, 100.0, &from, &mut to)
                });
                assert_fails(unjoined, &["did not come back"]);
                graph.run(|| {
                    side.join(stream)?;
                    axpy(&side, 1000.0, &from, &mut to)?;
                    Ok(stream.join(&side)?)
                })?;
                Outcome::Ok(stream.synchronize()?)
            })??;
            assert_eq!(get(&to), [1001.0]);
            Ok(())
        },
    )
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn dropping_an_older_buffer_is_an_error() -> Outcome {
    with_graph(|mut setup| {
        let older = put(&setup.stream, &[1.0]);
        let dropping = || {
            drop(older);
            Ok(())
        };
        assert_fails(
            unsafe { setup.graph.run(dropping) },
            &["dropping an older buffer"],
        );
        setup.assert_recovered()
    })
}
