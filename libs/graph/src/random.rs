//! Random streams that derive from a seed and an item, never from scheduling.

/// SplitMix64. Its few lines live here so that no library upgrade can change a cached result.
#[derive(Clone, Copy, Debug)]
pub struct Random(u64);

const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

#[inline]
fn mix(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

impl Random {
    /// One seed gives unrelated streams to different purposes.
    pub fn new(seed: u64, purpose: &str) -> Self {
        Self(mix(seed)).named(purpose)
    }

    /// For a GPU's kernel to go on from.
    pub fn state(self) -> u64 {
        self.0
    }

    pub fn named(self, purpose: &str) -> Self {
        purpose.bytes().fold(self, |stream, byte| stream.of(byte.into()))
    }

    /// The stream of one item, such as a node or a step.
    #[inline]
    pub fn of(self, item: usize) -> Self {
        Self(mix(self.0 ^ mix((item as u64).wrapping_add(GOLDEN_GAMMA))))
    }

    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_GAMMA);
        mix(self.0)
    }

    /// Uniform on the open interval (0, 1).
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        ((self.bits() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    /// Uniform on `0..count`.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        ((u128::from(self.bits()) * count as u128) >> 64) as usize
    }

    /// Uniform between two numbers.
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.uniform()
    }

    /// Standard normal, by Box and Muller.
    pub fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    pub fn permutation(&mut self, count: usize) -> Vec<u32> {
        let mut items: Vec<u32> = (0..count as u32).collect();
        self.shuffle(&mut items);
        items
    }
}
