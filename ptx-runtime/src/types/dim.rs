//! Sizes in three dimensions, like CUDA's `dim3`.

/// The size of a grid, block or cluster: a `u32`, or a tuple or array of two or three.
///
/// An axis that is left out has the size 1.
///
/// ```
/// # use ptx_runtime::Dim;
/// let tile = Dim::from((32, 8));
/// assert_eq!(tile.y(), 8);
/// assert_eq!(tile.to_array(), [32, 8, 1]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dim([u32; 3]);

impl Dim {
    /// The size along x.
    pub const fn x(self) -> u32 {
        self.0[0]
    }

    /// The size along y.
    pub const fn y(self) -> u32 {
        self.0[1]
    }

    /// The size along z.
    pub const fn z(self) -> u32 {
        self.0[2]
    }

    /// The sizes along x, y and z.
    #[inline]
    pub const fn to_array(self) -> [u32; 3] {
        self.0
    }
}

impl From<u32> for Dim {
    fn from(x: u32) -> Self {
        Self([x, 1, 1])
    }
}

impl From<(u32, u32)> for Dim {
    fn from((x, y): (u32, u32)) -> Self {
        Self([x, y, 1])
    }
}

impl From<(u32, u32, u32)> for Dim {
    fn from(sizes: (u32, u32, u32)) -> Self {
        Self(sizes.into())
    }
}

impl From<[u32; 2]> for Dim {
    fn from([x, y]: [u32; 2]) -> Self {
        Self([x, y, 1])
    }
}

impl From<[u32; 3]> for Dim {
    fn from(sizes: [u32; 3]) -> Self {
        Self(sizes)
    }
}
