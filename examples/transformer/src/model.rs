//! The decoder's buffers. `B` is their type: a `Vec`, a `CudaSlice`, or one that is lent.

use ptx_runtime::{Error, Lend, Queue};

/// The sizes of a decoder.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub vocabulary: usize,
    /// The most positions.
    pub context: usize,
    pub layers: usize,
    pub heads: u16,
    pub head_size: u16,
    /// The width inside the MLP.
    pub hidden: usize,
}

impl Config {
    /// The width of the residual stream.
    pub fn width(&self) -> usize {
        usize::from(self.heads) * usize::from(self.head_size)
    }
}

/// Weights, caches, and room for what one kernel hands to the next.
#[derive(Lend)]
pub struct Model<B> {
    #[lend(clone)]
    pub config: Config,
    /// A row for each token. It gives the scores at the end too.
    pub tokens: B,
    pub positions: B,
    pub layers: Vec<Layer<B>>,
    pub final_gain: B,

    pub residual: B,
    pub normed: B,
    pub query: B,
    pub attended: B,
    /// The MLP's gate, and then its values.
    pub hidden: B,
    /// The result: how likely each token is to come next.
    pub probabilities: B,
}

#[derive(Lend)]
pub struct Layer<B> {
    pub attention_gain: B,
    pub to_query: B,
    pub to_key: B,
    pub to_value: B,
    pub from_attention: B,
    pub mlp_gain: B,
    pub to_hidden: B,
    pub from_hidden: B,
    /// A row for each position so far.
    pub keys: B,
    pub values: B,
}

impl<B> Model<B> {
    /// A model on `queue` with made-up weights, which are the same every time.
    pub fn new<Q: Queue<Buffer<f32> = B>>(queue: &Q, config: Config) -> Result<Self, Error> {
        let width = config.width();
        let mut noise = Noise(1);
        let mut matrix = |rows: usize, columns: usize| {
            let scale = 2.0 / (columns as f32).sqrt();
            let values: Vec<f32> = (0..rows * columns).map(|_| noise.next() * scale).collect();
            queue.upload(&values)
        };
        let gains: Vec<f32> = (0..width).map(|i| 1.0 + (i as f32).sin() / 4.0).collect();

        let mut layers = Vec::new();
        for _ in 0..config.layers {
            layers.push(Layer {
                attention_gain: queue.upload(&gains)?,
                to_query: matrix(width, width)?,
                to_key: matrix(width, width)?,
                to_value: matrix(width, width)?,
                from_attention: matrix(width, width)?,
                mlp_gain: queue.upload(&gains)?,
                to_hidden: matrix(2 * config.hidden, width)?,
                from_hidden: matrix(width, config.hidden)?,
                keys: queue.zeros::<f32>(config.context * width)?,
                values: queue.zeros::<f32>(config.context * width)?,
            });
        }
        Ok(Self {
            config,
            tokens: matrix(config.vocabulary, width)?,
            positions: matrix(config.context, width)?,
            layers,
            final_gain: queue.upload(&gains)?,
            residual: queue.zeros::<f32>(width)?,
            normed: queue.zeros::<f32>(width)?,
            query: queue.zeros::<f32>(width)?,
            attended: queue.zeros::<f32>(width)?,
            hidden: queue.zeros::<f32>(2 * config.hidden)?,
            probabilities: queue.zeros::<f32>(config.vocabulary)?,
        })
    }
}

/// Numbers from -1 to 1, by Marsaglia's xorshift.
struct Noise(u32);

impl Noise {
    fn next(&mut self) -> f32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        self.0.cast_signed() as f32 / i32::MAX as f32
    }
}
