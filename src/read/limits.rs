//! Bounds on input, each well above real use. `docs/limits.md` lists them.

use std::io;

use crate::profile::Time;

/// Layers of compression that are looked into, the plain content included.
pub const COMPRESSION_LAYERS: usize = 4;
/// Levels of JSON arrays and objects.
pub const NESTING: usize = 1000;
/// Rows of one table, and samples of all threads together.
pub const ROWS: usize = 1_000_000_000;
/// From the first sample to the last: a year.
pub const TIME_SPAN: Time = Time(366 * 24 * 3600 * 1_000_000_000);
/// The size of one sample's weight, which keeps every sum finite.
pub const WEIGHT: f64 = 1e18;

const INFLATED_FLOOR: u64 = 256 << 20;
const INFLATED_RATIO: u64 = 500;

/// How far a compressed file may grow. Profiles shrink by a factor of 5 to 50.
pub fn inflated_size(compressed: u64) -> u64 {
    compressed.saturating_mul(INFLATED_RATIO).max(INFLATED_FLOOR)
}

pub fn inflates_too_far() -> io::Error {
    let message = format!(
        "it passes the limit on decompressed size ({} MiB, or {INFLATED_RATIO} times the file); \
         if it really is a profile, decompress it first",
        INFLATED_FLOOR >> 20
    );
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}
