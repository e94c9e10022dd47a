//! What a check says of itself, and whether two of its results agree.

use crate::inputs::Format;

/// The 64-bit words in the kernels' `Label`.
pub const LABEL_WORDS: usize = 16;

pub struct Label {
    pub text: String,
    /// There is none for what is compared bit for bit.
    format: Option<Format>,
    ulps: f64,
    absolute: f64,
}

impl Label {
    /// The labels that a kernel wrote, up to the first empty one.
    pub fn read_all(words: &[u64]) -> Vec<Self> {
        let labels = words.chunks(LABEL_WORDS).take_while(|label| label[0] != 0);
        labels.map(Self::read).collect()
    }

    fn read(words: &[u64]) -> Self {
        let [text @ .., format, allowance] = words else {
            panic!("a label has {LABEL_WORDS} words");
        };
        let bytes = text.iter().flat_map(|word| word.to_le_bytes());
        Self {
            text: bytes
                .take_while(|byte| *byte != 0)
                .map(char::from)
                .collect(),
            format: (*format != 0).then(|| Format::new(*format as u32, (format >> 32) as u32)),
            ulps: f32::from_bits(*allowance as u32).into(),
            absolute: f32::from_bits((allowance >> 32) as u32).into(),
        }
    }

    pub fn agree(&self, one: u64, another: u64) -> bool {
        let Some(format) = self.format.filter(|_| one != another) else {
            return one == another;
        };
        let is_nan = |bits: u64| bits & !format.sign() > format.infinity();
        if is_nan(one) || is_nan(another) {
            return is_nan(one) && is_nan(another);
        }
        // Neighbouring floats are neighbours on this scale, on which the two zeros meet.
        let position = |bits: u64| match bits & format.sign() {
            0 => i128::from(bits),
            sign => -i128::from(bits - sign),
        };
        let ulps = position(one).abs_diff(position(another)) as f64;
        let difference = || (format.value(one) - format.value(another)).abs();
        (self.ulps > 0.0 && ulps <= self.ulps)
            || (self.absolute > 0.0 && difference() <= self.absolute)
    }

    pub fn show(&self, bits: u64) -> String {
        match self.format {
            Some(format) => format!("{:e} ({bits:#x})", format.value(bits)),
            None => format!("{bits:#x}"),
        }
    }
}

#[test]
fn only_what_is_allowed_agrees() {
    let label = |ulps, absolute| Label {
        text: String::new(),
        format: Some(Format::new(8, 23)),
        ulps,
        absolute,
    };
    let agree = |label: Label, one: f32, another: f32| {
        label.agree(one.to_bits().into(), another.to_bits().into())
    };
    assert!(agree(label(0.0, 0.0), f32::NAN, -f32::NAN));
    assert!(!agree(label(0.0, 0.0), 0.0, -0.0));
    assert!(!agree(label(9.0, 9.0), f32::NAN, f32::INFINITY));
    assert!(agree(label(1.0, 0.0), 1.0, 1f32.next_up()));
    assert!(!agree(label(1.0, 0.0), 1f32.next_down(), 1f32.next_up()));
    assert!(agree(label(0.0, 0.5), -0.25, 0.25));
    assert!(!agree(label(0.0, 0.4), -0.25, 0.25));
}
