//! Limits on what a text may be parsed into. A limit on its length is not enough, because five
//! bytes of JSON can take 600 in memory.

use std::ops::{AddAssign, Sub};

use serde_json::Value;

/// A kubeconfig of 10,000 contexts has about 600,000 values, of which 80,000 are mappings.
const MOST_VALUES: usize = 1_000_000;
/// A mapping takes ten times the memory of any other value.
const MOST_MAPPINGS: usize = 150_000;
const MOST_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, Default)]
pub struct Size {
    /// Keys count too.
    pub values: usize,
    pub mappings: usize,
    /// Of text.
    pub bytes: usize,
}

impl Size {
    pub fn of(value: &Value) -> Self {
        let mut size = Self::of_text(value.as_str().unwrap_or_default());
        size.mappings = value.is_object().into();
        for (key, value) in value.as_object().into_iter().flatten() {
            size += Self::of_text(key);
            size += Self::of(value);
        }
        for item in value.as_array().into_iter().flatten() {
            size += Self::of(item);
        }
        size
    }

    pub fn of_text(text: &str) -> Self {
        Self {
            values: 1,
            mappings: 0,
            bytes: text.len(),
        }
    }

    /// Counts the values in JSON without parsing it.
    pub(crate) fn check_json(json: &[u8]) -> Result<(), &'static str> {
        if json.len() <= MOST_MAPPINGS {
            return Ok(());
        }
        let (mut size, mut in_string) = (Self::default(), false);
        let mut bytes = json.iter();
        while let Some(byte) = bytes.next() {
            match (byte, in_string) {
                (b'"', _) => in_string = !in_string,
                (b'\\', true) => drop(bytes.next()),
                (b'{' | b'[' | b',' | b':', false) => {
                    size.values += 1;
                    size.mappings += usize::from(*byte == b'{');
                }
                _ => {}
            }
        }
        size.check()
    }

    /// The error says which limit it is over.
    pub fn check(self) -> Result<(), &'static str> {
        if self.values > MOST_VALUES {
            Err("it has more values than the limit of 1 million")
        } else if self.mappings > MOST_MAPPINGS {
            Err("it has more mappings than the limit of 150,000")
        } else if self.bytes > MOST_BYTES {
            Err("it expands to more text than the limit of 32 MiB")
        } else {
            Ok(())
        }
    }
}

impl AddAssign for Size {
    fn add_assign(&mut self, other: Self) {
        self.values += other.values;
        self.mappings += other.mappings;
        self.bytes += other.bytes;
    }
}

impl Sub for Size {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            values: self.values - other.values,
            mappings: self.mappings - other.mappings,
            bytes: self.bytes - other.bytes,
        }
    }
}
