//! From a [`Launch`] to sizes that one kernel can run with on one device.

use crate::{
    Error, Launch, Limit,
    launch::{Dim, Extent},
};

/// Enough to fill a multiprocessor with a few blocks, and few enough for small problems.
const USUAL_THREADS: u32 = 256;
const WARP: u32 = 32;
const AXES: [char; 3] = ['x', 'y', 'z'];

/// What a kernel can take on a device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) threads: u32,
    pub(crate) shared_memory: u32,
    pub(crate) required_block: Option<[u32; 3]>,
    pub(crate) required_cluster: Option<[u32; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Geometry {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) shared_memory: u32,
}

pub(crate) fn volume([x, y, z]: [u32; 3]) -> u64 {
    (u64::from(x) * u64::from(y)).saturating_mul(z.into())
}

impl Bounds {
    /// A short way to [`fit`](Self::fit), which gives up on errors, clusters, and sizes of 0 or over 32 bits.
    ///
    /// The driver pushes our code out of the nearest cache between launches, so its length counts.
    #[inline]
    pub(crate) fn fit_plain(&self, launch: &Launch) -> Option<Geometry> {
        let block = self.block_for(launch);
        let grid = match launch.extent {
            Extent::Blocks(Dim(grid)) => grid,
            Extent::Threads {
                sizes: [x, y, z], ..
            } => {
                let cover = |size: usize, threads: u32| {
                    ((size as u32).wrapping_sub(1) / threads.max(1)).wrapping_add(1)
                };
                u32::try_from(x.wrapping_sub(1) | y.wrapping_sub(1) | z.wrapping_sub(1)).ok()?;
                [cover(x, block[0]), cover(y, block[1]), cover(z, block[2])]
            }
        };
        let within = |[x, y, z]: [u32; 3], [most_x, most_y, most_z]: [u32; 3]| {
            (x.wrapping_sub(1) < most_x)
                & (y.wrapping_sub(1) < most_y)
                & (z.wrapping_sub(1) < most_z)
        };
        let fits = within(grid, self.grid)
            & within(block, self.block)
            & (volume(block) <= self.threads.into())
            & (launch.shared_memory <= self.shared_memory as usize)
            & self.required_block.is_none_or(|required| required == block)
            & launch.cluster.is_none()
            & self.required_cluster.is_none();
        fits.then_some(Geometry {
            grid,
            block,
            shared_memory: launch.shared_memory as u32,
        })
    }

    /// Nothing if there is nothing to run.
    pub(crate) fn fit(&self, launch: &Launch, kernel: &str) -> Result<Option<Geometry>, Error> {
        let within = |limit, asked: u64, allowed: u32| match u32::try_from(asked) {
            Ok(asked) if asked <= allowed => Ok(asked),
            _ => Err(exceeded(kernel, limit, asked, allowed.into())),
        };
        let sizes = match launch.extent {
            Extent::Blocks(Dim([x, y, z])) => [x.into(), y.into(), z.into()],
            Extent::Threads {
                sizes: [x, y, z], ..
            } => [x as u64, y as u64, z as u64],
        };
        if sizes[0] == 0 || sizes[1] == 0 || sizes[2] == 0 {
            return Ok(None);
        }
        let block = self.block_for(launch);
        let cluster = self.cluster_for(launch);
        check_shape(kernel, "block", Some(block), self.required_block)?;
        check_shape(kernel, "cluster", cluster, self.required_cluster)?;
        within(Limit::ThreadsPerBlock, volume(block), self.threads)?;

        let mut grid = [0; 3];
        for axis in 0..3 {
            let threads = within(
                Limit::Block(AXES[axis]),
                block[axis].into(),
                self.block[axis],
            )?;
            let covers = matches!(launch.extent, Extent::Threads { .. });
            let mut blocks = if covers && sizes[axis] > 1 {
                sizes[axis].div_ceil(threads.into())
            } else {
                sizes[axis]
            };
            if let Some(cluster) = cluster {
                let whole = blocks
                    .checked_next_multiple_of(cluster[axis].into())
                    .unwrap_or(u64::MAX);
                if !covers && whole != blocks {
                    let reason = format!(
                        "{blocks} blocks along {} are not whole clusters of {}",
                        AXES[axis], cluster[axis]
                    );
                    return Err(Error::invalid_use(kernel, reason));
                }
                blocks = whole;
            }
            grid[axis] = within(Limit::Grid(AXES[axis]), blocks, self.grid[axis])?;
        }
        let shared_memory = within(
            Limit::SharedMemory,
            launch.shared_memory as u64,
            self.shared_memory,
        )?;
        Ok(Some(Geometry {
            grid,
            block,
            shared_memory,
        }))
    }

    pub(crate) fn cluster_for(&self, launch: &Launch) -> Option<[u32; 3]> {
        launch
            .cluster
            .map(|cluster| cluster.0)
            .or(self.required_cluster)
    }

    #[inline]
    fn block_for(&self, launch: &Launch) -> [u32; 3] {
        let given = launch.block.map(|block| block.0).or(self.required_block);
        given.unwrap_or_else(|| self.usual_block(launch.extent))
    }

    #[inline]
    fn usual_block(&self, extent: Extent) -> [u32; 3] {
        let most = if self.threads < WARP {
            self.threads.max(1)
        } else {
            self.threads / WARP * WARP
        };
        let threads = most.min(USUAL_THREADS);
        let (x, rows) = (threads.min(WARP), (threads / WARP).max(1));
        match extent {
            Extent::Threads { axes: 3, .. } if rows >= 8 => [x, rows / 2, 2],
            Extent::Threads { axes: 2.., .. } => [x, rows, 1],
            Extent::Threads { sizes, .. }
                if sizes[0] as u64 > u64::from(self.grid[0]) * u64::from(threads) =>
            {
                [most, 1, 1]
            }
            _ => [threads, 1, 1],
        }
    }
}

fn check_shape(
    kernel: &str,
    what: &str,
    asked: Option<[u32; 3]>,
    required: Option<[u32; 3]>,
) -> Result<(), Error> {
    match (asked, required) {
        (Some(asked), _) if volume(asked) == 0 => Err(Error::invalid_use(
            kernel,
            format!("the {what} {asked:?} is empty"),
        )),
        (Some(asked), Some(required)) if asked != required => Err(Error::invalid_use(
            kernel,
            format!("the {what} is {asked:?}, but the kernel was compiled for {required:?}"),
        )),
        _ => Ok(()),
    }
}

#[cold]
pub(crate) fn exceeded(kernel: &str, limit: Limit, asked: u64, allowed: u64) -> Error {
    Error::LimitExceeded {
        kernel: kernel.into(),
        limit,
        asked,
        allowed,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CARD: Bounds = Bounds {
        grid: [i32::MAX as u32, 65535, 65535],
        block: [1024, 1024, 64],
        threads: 1024,
        shared_memory: 1000,
        required_block: None,
        required_cluster: None,
    };

    fn fit(bounds: Bounds, launch: Launch) -> ([u32; 3], [u32; 3]) {
        let geometry = bounds.fit(&launch, "k").unwrap().unwrap();
        (geometry.grid, geometry.block)
    }

    #[test]
    fn sizes_are_covered_by_blocks_that_the_kernel_can_run() {
        assert_eq!(fit(CARD, Launch::for_len(257)), ([2, 1, 1], [256, 1, 1]));
        assert_eq!(
            fit(
                Bounds {
                    threads: 100,
                    ..CARD
                },
                Launch::for_len(200)
            ),
            ([3, 1, 1], [96, 1, 1])
        );
        assert_eq!(
            fit(Bounds { threads: 8, ..CARD }, Launch::for_2d(9, 2)),
            ([2, 2, 1], [8, 1, 1])
        );
        assert_eq!(fit(CARD, Launch::for_3d(33, 5, 3)), ([2, 2, 2], [32, 4, 2]));
        assert_eq!(
            fit(CARD, Launch::for_len(1 << 40)),
            ([1 << 30, 1, 1], [1024, 1, 1])
        );
        assert_eq!(
            fit(
                Bounds {
                    required_block: Some([48, 1, 1]),
                    ..CARD
                },
                Launch::for_len(49)
            ),
            ([2, 1, 1], [48, 1, 1])
        );
        assert_eq!(
            fit(
                Bounds {
                    required_cluster: Some([4, 1, 1]),
                    ..CARD
                },
                Launch::for_len(1)
            )
            .0,
            [4, 1, 1]
        );
    }

    #[test]
    fn the_short_way_agrees_with_the_long_one() {
        let sizes = [
            0,
            1,
            2,
            48,
            64,
            65,
            1024,
            1025,
            65535,
            65536,
            i32::MAX as u32,
            u32::MAX,
        ];
        let mut launches = Vec::new();
        for (a, b) in sizes.into_iter().flat_map(|a| sizes.map(|b| (a, b))) {
            let (long, wide) = (a as usize, b as usize);
            launches.extend([
                Launch::for_len(long).shared_memory(wide),
                Launch::for_len(long).block(b),
                Launch::for_len(long + 1).block(b),
                Launch::for_2d(long, wide),
                Launch::for_3d(1, 1, long).block((1, 1, b)),
                Launch::new(a, b),
                Launch::new((1, a, b), 48),
                Launch::new(1, (2, a, b)),
            ]);
        }
        let required = Bounds {
            required_block: Some([48, 1, 1]),
            ..CARD
        };
        for bounds in [
            CARD,
            required,
            Bounds {
                threads: 64,
                ..CARD
            },
        ] {
            for launch in &launches {
                assert_eq!(
                    bounds.fit_plain(launch),
                    bounds.fit(launch, "k").ok().flatten(),
                    "{launch:?}"
                );
            }
        }
        let one = Launch::new(2, 1);
        assert_eq!(CARD.fit_plain(&one.cluster(2)), None);
        assert_eq!(
            Bounds {
                required_cluster: Some([2, 1, 1]),
                ..CARD
            }
            .fit_plain(&one),
            None
        );
    }

    #[test]
    fn nothing_to_run_is_no_error() {
        for launch in [
            Launch::for_len(0),
            Launch::for_3d(4, 0, 4),
            Launch::new(0, 32),
        ] {
            assert_eq!(CARD.fit(&launch, "k").unwrap(), None);
        }
    }

    #[test]
    fn errors_give_both_figures() {
        for (launch, message) in [
            (
                Launch::for_len(usize::MAX),
                "18014398509481984 blocks along x, but at most 2147483647",
            ),
            (
                Launch::new((1, 70000), 1),
                "70000 blocks along y, but at most 65535",
            ),
            (
                Launch::new(1, (64, 32)),
                "2048 threads in a block, but at most 1024",
            ),
            (
                Launch::new(1, (1, 1, 65)),
                "65 threads along z of a block, but at most 64",
            ),
            (
                Launch::new(1, 1).shared_memory(1001),
                "1001 bytes of dynamic shared memory, but at most 1000",
            ),
            (
                Launch::new(3, 1).cluster(2),
                "3 blocks along x are not whole clusters of 2",
            ),
            (Launch::for_len(1).block(0), "the block [0, 1, 1] is empty"),
        ] {
            let error = CARD.fit(&launch, "k").unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
