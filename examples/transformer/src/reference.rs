//! The same decoder in plain Rust, to compare the kernels with.

use crate::{Layer, Model};

/// The probabilities after each of the tokens. Only the model's weights are used.
pub fn decode(model: &Model<Vec<f32>>, tokens: &[usize]) -> Vec<Vec<f32>> {
    let width = model.config.width();
    let mut sequence = Vec::new();
    for (position, token) in tokens.iter().enumerate() {
        let mut x = model.tokens[token * width..][..width].to_vec();
        add(&mut x, &model.positions[position * width..][..width]);
        sequence.push(x);
    }
    // Unlike the kernels, this takes the whole sequence through each layer, and so needs no cache.
    for layer in &model.layers {
        add_attention(&mut sequence, layer, model.config.head_size.into());
        for x in &mut sequence {
            add_mlp(x, layer);
        }
    }
    let predict = |x: &Vec<f32>| softmax(&product(&model.tokens, &norm(x, &model.final_gain)));
    sequence.iter().map(predict).collect()
}

fn add_attention(sequence: &mut [Vec<f32>], layer: &Layer<Vec<f32>>, head_size: usize) {
    let project_all = |matrix: &[f32]| -> Vec<Vec<f32>> {
        let project = |x: &Vec<f32>| product(matrix, &norm(x, &layer.attention_gain));
        sequence.iter().map(project).collect()
    };
    let queries = project_all(&layer.to_query);
    let keys = project_all(&layer.to_key);
    let values = project_all(&layer.to_value);

    for (position, x) in sequence.iter_mut().enumerate() {
        let mut attended = Vec::new();
        for start in (0..x.len()).step_by(head_size) {
            let head = start..start + head_size;
            let query = &queries[position][head.clone()];
            let score = |key: &Vec<f32>| dot(query, &key[head.clone()]) / (head_size as f32).sqrt();
            let scores: Vec<f32> = keys[..=position].iter().map(score).collect();
            let weights = softmax(&scores);
            for i in head {
                let terms = weights
                    .iter()
                    .zip(&values)
                    .map(|(weight, value)| weight * value[i]);
                attended.push(terms.sum());
            }
        }
        add(x, &product(&layer.from_attention, &attended));
    }
}

fn add_mlp(x: &mut [f32], layer: &Layer<Vec<f32>>) {
    let hidden = product(&layer.to_hidden, &norm(x, &layer.mlp_gain));
    let (gates, values) = hidden.split_at(hidden.len() / 2);
    let gated = gates
        .iter()
        .zip(values)
        .map(|(gate, value)| value * gate / (1.0 + (-gate).exp()));
    add(
        x,
        &product(&layer.from_hidden, &gated.collect::<Vec<f32>>()),
    );
}

fn add(x: &mut [f32], y: &[f32]) {
    x.iter_mut().zip(y).for_each(|(x, y)| *x += y);
}

fn dot(x: &[f32], y: &[f32]) -> f32 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

fn product(matrix: &[f32], x: &[f32]) -> Vec<f32> {
    matrix.chunks(x.len()).map(|row| dot(row, x)).collect()
}

fn norm(x: &[f32], gain: &[f32]) -> Vec<f32> {
    let root_mean_square = (dot(x, x) / x.len() as f32 + 1e-5).sqrt();
    x.iter()
        .zip(gain)
        .map(|(x, gain)| x / root_mean_square * gain)
        .collect()
}

fn softmax(scores: &[f32]) -> Vec<f32> {
    let largest = scores.iter().copied().fold(f32::MIN, f32::max);
    let total: f32 = scores.iter().map(|score| (score - largest).exp()).sum();
    scores
        .iter()
        .map(|score| (score - largest).exp() / total)
        .collect()
}
