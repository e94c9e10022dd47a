//! Seeded numbers, the same on every machine.

/// A generator of the SplitMix kind.
pub struct Random(pub u64);

impl Random {
    /// The next 32 bits.
    pub fn bits(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32
    }

    /// A number below `limit`.
    pub fn below(&mut self, limit: usize) -> usize {
        self.bits() as usize % limit
    }

    /// One of the choices.
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// The bytes, cut short or with a few of them changed, dropped or repeated.
    pub fn mangle(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut bytes = bytes.to_vec();
        for _ in 0..=self.below(4) {
            let at = self.below(bytes.len() + 1);
            let end = bytes.len().min(at + 1 + self.below(40));
            match self.below(6) {
                0 => bytes.truncate(at),
                1 => _ = bytes.drain(at..end),
                2 => _ = bytes.splice(at..at, bytes[at..end].repeat(self.below(200))),
                3 => _ = bytes.splice(at..at, [self.pick(b"(){}[];,*:=\"'#\\\n<>0")]),
                4 => bytes[at..end]
                    .iter_mut()
                    .take(8)
                    .for_each(|byte| *byte = 0xff),
                _ => bytes[at..end]
                    .iter_mut()
                    .take(1)
                    .for_each(|byte| *byte = self.bits() as u8),
            }
        }
        bytes
    }
}
