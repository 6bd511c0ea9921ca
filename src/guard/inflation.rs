//! How far anything compressed may grow: a profile, a section of a binary, a download.

const FLOOR: u64 = 256 << 20;
const RATIO: u64 = 500;

/// Profiles and debug information shrink by a factor of 5 to 50.
pub fn inflated_size(compressed: u64) -> u64 {
    compressed.saturating_mul(RATIO).max(FLOOR)
}

pub fn passes_limit() -> String {
    format!(
        "passes the limit on decompressed size ({} MiB, or {RATIO} times the file)",
        FLOOR >> 20
    )
}
