//! Bounds what a small file can expand into. Two bytes can stand for a row of fifty, or for a
//! thousand inlined frames, so the limit on decompressed size is not enough.

use super::fault::{Result, bail};
use super::limits;
use crate::profile::Profile;

const ROWS_FLOOR: usize = 10_000_000;
const ROWS_PER_BYTE: usize = 10;

#[derive(Clone, Copy, Default)]
pub struct Allowance {
    pub rows: usize,
    /// Those of the files that were read before.
    earlier_stacks: usize,
    frames_left: u64,
}

impl Allowance {
    /// `size` is that of the file as it was saved.
    pub fn new(size: u64, profile: &Profile) -> Self {
        Self { earlier_stacks: profile.stacks.len(), ..Self::for_rows(size) }
    }

    /// For checks that come before any stack is added.
    pub fn for_rows(size: u64) -> Self {
        let rows = usize::try_from(size).unwrap_or(usize::MAX).saturating_mul(ROWS_PER_BYTE);
        Self {
            rows: rows.max(ROWS_FLOOR),
            earlier_stacks: 0,
            frames_left: limits::inflated_size(size),
        }
    }

    pub fn check_rows(&self, rows: usize) -> Result<()> {
        if rows > self.rows {
            bail!(
                "it passes the limit on table length ({ROWS_FLOOR} rows, or {ROWS_PER_BYTE} for each \
                 byte of the file)"
            );
        }
        Ok(())
    }

    /// Before JSON is parsed: its arrays and objects count as one table, and so does each list of numbers.
    pub fn check_json(&self, json: &[u8]) -> Result<()> {
        if json.len() <= self.rows {
            return Ok(());
        }
        let mut start = 0;
        for (count, end) in memchr::memchr2_iter(b'[', b'{', json).chain([json.len()]).enumerate() {
            self.check_rows(count)?;
            if end - start > self.rows {
                self.check_rows(memchr::memchr_iter(b',', &json[start..end]).count())?;
            }
            start = end;
        }
        Ok(())
    }

    /// Accounts for a stack that a format lists whole, and that was just added.
    pub fn spend(&mut self, frames: usize, profile: &Profile) -> Result<()> {
        let Some(left) = self.frames_left.checked_sub(frames as u64) else {
            bail!("with its inlined frames it {}", crate::guard::inflation::passes_limit());
        };
        self.frames_left = left;
        self.check_rows(profile.stacks.len() - self.earlier_stacks)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_stacks_and_frames_each_run_out() {
        let mut profile = Profile::default();
        let mut allowance = Allowance { rows: 3, earlier_stacks: 0, frames_left: 10 };
        for (json, fits) in [("[[1,2],[3,4]]", true), ("[{},{},{}]", false), ("[1,2,3,4,5]", false)]
        {
            assert_eq!(allowance.check_json(json.as_bytes()).is_ok(), fits, "{json}");
        }
        let frame = profile.label_frame("main");
        let frame = profile.add_frame(frame);
        profile.stacks.extend(None, [frame; 3]);
        assert!(allowance.spend(6, &profile).is_ok());
        assert!(allowance.spend(6, &profile).unwrap_err().0.contains("inlined frames"));
        profile.stacks.extend(None, [frame; 4]);
        assert!(allowance.spend(1, &profile).unwrap_err().0.contains("table length"));
    }
}
