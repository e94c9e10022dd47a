//! The arguments of the checks: each pair of edge values, and then seeded random ones.

use proptest::{collection::vec, prelude::any};
use ptx_tests::seeded::Sampler;

/// The threads of one launch, which are enough for each pair of edge values.
pub const THREADS: usize = 8192;
/// The launches with random input, which between them have every 16-bit float.
pub const RANDOM_ROUNDS: usize = (1 << 16) / THREADS;

/// A binary floating-point format.
#[derive(Clone, Copy)]
pub struct Format {
    pub exponent_bits: u32,
    pub mantissa_bits: u32,
}

const DOUBLE: Format = Format::new(11, 52);
const FLOAT: Format = Format::new(8, 23);
const HALF: Format = Format::new(5, 10);
const BFLOAT16: Format = Format::new(8, 7);

impl Format {
    pub const fn new(exponent_bits: u32, mantissa_bits: u32) -> Self {
        Self {
            exponent_bits,
            mantissa_bits,
        }
    }

    pub fn sign(self) -> u64 {
        1 << (self.exponent_bits + self.mantissa_bits)
    }

    pub fn infinity(self) -> u64 {
        self.sign() - (1 << self.mantissa_bits)
    }

    fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    pub fn value(self, bits: u64) -> f64 {
        let magnitude = bits & !self.sign();
        let exponent = (magnitude >> self.mantissa_bits) as i64;
        let fraction =
            (magnitude % (1 << self.mantissa_bits)) as f64 / (1u64 << self.mantissa_bits) as f64;
        let value = match exponent {
            _ if magnitude > self.infinity() => f64::NAN,
            _ if magnitude == self.infinity() => f64::INFINITY,
            0 => fraction * 2f64.powi(1 - self.bias() as i32),
            _ => (1.0 + fraction) * 2f64.powi((exponent - self.bias()) as i32),
        };
        if bits == magnitude { value } else { -value }
    }

    /// A number with this exponent whose mantissa is the top of `fraction`, kept within the range.
    fn number(self, exponent: i64, fraction: u64) -> u64 {
        let biased = (exponent + self.bias()).clamp(0, 2 * self.bias()) as u64;
        biased << self.mantissa_bits | fraction >> (u64::BITS - self.mantissa_bits)
    }

    /// Zeros, denormals, infinities, NaNs, ties, and the limits of the narrower types.
    fn edges(self) -> Vec<u64> {
        let smallest_normal = 1 << self.mantissa_bits;
        let infinity = self.infinity();
        let mut edges = vec![
            0,
            1,
            smallest_normal - 1,
            smallest_normal,
            infinity - 1,
            infinity,
        ];
        edges.extend([
            infinity + 1,
            self.sign() - 1,
            self.number(0, 0) - 1,
            self.number(0, 0) + 1,
        ]);
        let whole_ties = [0.5, 1.0, 1.5, 2.0, 2.5, 127.5, 255.5, 32767.5, 65535.5];
        let largest = [320.0, 448.0, 464.0, 57344.0, 61440.0, 65504.0, 65520.0];
        let powers = [-134, -25, -24, -17, -10, 24, 31, 32, 63, 64, 127].map(|n| 2f64.powi(n));
        let narrow_ties = [3, 4, 8, 11, 24].map(|n| 1.0 + 2f64.powi(-n));
        for value in [&whole_ties[..], &largest, &powers, &narrow_ties].concat() {
            let bits = f64::to_bits(value);
            let exponent = (bits >> DOUBLE.mantissa_bits) as i64 - DOUBLE.bias();
            edges.push(self.number(exponent, bits << (u64::BITS - DOUBLE.mantissa_bits)));
        }
        edges
            .iter()
            .flat_map(|bits| [*bits, bits | self.sign()])
            .collect()
    }

    /// Any bits, an everyday number, or one with few digits, which is often a tie.
    fn random(self, bits: u64) -> u64 {
        let sign = (bits >> 2 & 1) * self.sign();
        let choice = (bits >> 3 & 0xff) as i64;
        match bits % 4 {
            0 => sign | bits >> (self.sign().leading_zeros() + 1),
            1 => sign | self.number(choice % 12 - 6, bits),
            2 => sign | self.number(choice % 96 - 30, bits),
            _ => sign | self.number(choice % 48 - 26, bits & !(u64::MAX >> (choice % 13))),
        }
    }
}

/// The limits of each width, alone and in each lane, and ties for the floats.
fn integer_edges(width: u32) -> Vec<u64> {
    let mut edges = vec![
        0,
        1,
        2,
        33,
        257,
        2049,
        65519,
        65520,
        0x0100_0001,
        0x0100_0003,
        0x0101_0001,
    ];
    edges.extend([
        0x7f7f_7f7f,
        0x8080_8080,
        0x807f_01ff,
        0x7fff_7fff,
        0x8000_8000,
        0x8000_7fff,
    ]);
    edges.extend([
        (1 << 53) + 1,
        (1 << 60) + (1 << 52) + 1,
        (1 << 60) + (1 << 36) + 1,
    ]);
    for bits in [5, 7, 8, 15, 16, 23, 24, 31, 32, width - 1] {
        edges.extend([(1 << bits) - 1, 1 << bits]);
    }
    edges
        .iter()
        .flat_map(|value: &u64| [*value, value.wrapping_neg()])
        .collect()
}

/// One thread's three arguments of each type, as the kernels' `Input` has them.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    doubles: [u64; 3],
    longs: [u64; 3],
    floats: [u32; 3],
    ints: [u32; 3],
    half_pairs: [u32; 3],
    bfloat16_pairs: [u32; 3],
}

impl Input {
    pub fn words(&self) -> Vec<u64> {
        let narrow = [self.floats, self.ints, self.half_pairs, self.bfloat16_pairs].concat();
        let joined = narrow
            .chunks(2)
            .map(|pair| u64::from(pair[1]) << 32 | u64::from(pair[0]));
        self.doubles
            .into_iter()
            .chain(self.longs)
            .chain(joined)
            .collect()
    }
}

fn pairs(low: [u64; 3], high: [u64; 3]) -> [u32; 3] {
    [0, 1, 2].map(|at| (high[at] << 16 | low[at]) as u32)
}

/// Each pair of edge values as the first two arguments, with any as the third.
pub fn edges(sampler: &mut Sampler) -> Vec<Input> {
    let [doubles, floats, halves, bfloat16s] = [DOUBLE, FLOAT, HALF, BFLOAT16].map(Format::edges);
    let [longs, ints] = [64, 32].map(integer_edges);
    let thirds = sampler.draw(vec(any::<usize>(), THREADS));
    let input = |(thread, third): (usize, usize)| {
        let pick = |edges: &[u64]| {
            assert!(edges.len().pow(2) <= THREADS);
            [thread, thread / edges.len(), third].map(|at| edges[at % edges.len()])
        };
        let both = |edges: &[u64]| {
            let [first, second, third] = pick(edges);
            pairs([first, second, third], [third, first, second])
        };
        Input {
            doubles: pick(&doubles),
            longs: pick(&longs),
            floats: pick(&floats).map(|bits| bits as u32),
            ints: pick(&ints).map(|bits| bits as u32),
            half_pairs: both(&halves),
            bfloat16_pairs: both(&bfloat16s),
        }
    };
    thirds.into_iter().enumerate().map(input).collect()
}

/// Random arguments, except that the first 16-bit float counts through all its values.
pub fn random(sampler: &mut Sampler, round: usize) -> Vec<Input> {
    let draws = sampler.draw(vec(any::<[[u64; 3]; 3]>(), THREADS));
    let input = |(thread, [one, another, whole]): (usize, [[u64; 3]; 3])| {
        let counted = |format: Format| {
            let mut low = one.map(|bits| format.random(bits));
            low[0] = (round * THREADS + thread) as u64;
            pairs(low, another.map(|bits| format.random(bits)))
        };
        // Half of the integers are shortened, as their magnitudes would otherwise all be huge.
        let shortened = |width: u64| {
            whole.map(|bits| (bits as i64 >> (64 - width + bits % 2 * (bits / 2 % width))) as u64)
        };
        Input {
            doubles: one.map(|bits| DOUBLE.random(bits)),
            longs: shortened(64),
            floats: another.map(|bits| FLOAT.random(bits) as u32),
            ints: shortened(32).map(|bits| bits as u32),
            half_pairs: counted(HALF),
            bfloat16_pairs: counted(BFLOAT16),
        }
    };
    draws.into_iter().enumerate().map(input).collect()
}
