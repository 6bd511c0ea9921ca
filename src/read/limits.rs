//! Bounds on input, each well above real use. `docs/limits.md` lists them.

use std::io;

use super::fault::{Result, bail};
use crate::profile::Time;

/// Layers of compression that are looked into, the plain content included.
pub const COMPRESSION_LAYERS: usize = 4;
/// Levels of JSON arrays and objects.
pub const NESTING: usize = 1000;
/// Bytes in a string of JSON, which can be a whole script or source map.
pub const JSON_STRING: usize = 256 << 20;
/// Rows of one table, and samples of all threads together.
pub const ROWS: usize = 1_000_000_000;
/// From the first sample to the last: a year.
pub const TIME_SPAN: Time = Time(366 * 24 * 3600 * 1_000_000_000);
/// The size of one sample's weight, which keeps every sum finite.
pub const WEIGHT: f64 = 1e18;
/// Bytes in a line of a text format. A line can hold a whole stack, or a whole script.
pub const LINE: usize = 256 << 20;
/// Bytes in one name or path.
pub const NAME: usize = 1 << 20;
/// Frames in one stack, where a format can describe a deep one in few bytes.
pub const DEPTH: usize = 1_000_000;
/// Functions inlined into each other at one address.
pub const INLINE_DEPTH: usize = 1000;
/// Events or sample types in one file.
pub const EVENTS: usize = 10_000;
/// JSON slabs inside each other.
pub const SLAB_NESTING: usize = 32;
/// The window of a zstd frame, as a power of two: what `zstd --long=31` needs.
pub const ZSTD_WINDOW_LOG: u32 = 31;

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

pub fn check_name(name: &[u8]) -> Result<()> {
    if name.len() > NAME {
        bail!("a name passes the limit on string length ({} MiB)", NAME >> 20);
    }
    Ok(())
}

pub fn check_depth(frames: usize) -> Result<()> {
    if frames > DEPTH {
        bail!("a stack passes the limit on depth ({DEPTH} frames)");
    }
    Ok(())
}

pub fn check_events(events: usize) -> Result<()> {
    if events > EVENTS {
        bail!("it passes the limit on events ({EVENTS})");
    }
    Ok(())
}

pub fn checked_weight(weight: f64) -> Result<f64> {
    if weight.is_nan() || weight.abs() > WEIGHT {
        bail!("{weight:e} is not a possible weight");
    }
    Ok(weight)
}
