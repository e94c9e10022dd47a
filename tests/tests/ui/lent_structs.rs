use ptx_runtime::{Lend, Queue, cudarc::driver::CudaSlice, lend};

#[derive(Lend)]
struct Concrete {
    weights: CudaSlice<f32>,
}

#[derive(Lend)]
struct OfAQueue<Q: Queue> {
    weights: Q::Buffer<f32>,
}

#[derive(Lend)]
struct Layer<B> {
    weights: Vec<B>,
}

fn escapes(layer: &Layer<CudaSlice<f32>>) {
    let _ = lend(layer.weights[0].stream(), layer, |lent| lent.weights);
}

fn main() {}
