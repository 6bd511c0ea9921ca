//! Joins the chunks in which a trace holds V8's CPU profiles.

use serde::Deserialize;

use super::samples::CpuProfile;
use crate::read::fault::{Result, bail};
use crate::read::json::Number;

/// In microseconds: how long V8 can take from starting a profile to writing that it did.
const LONGEST_DELAY: f64 = 1e6;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Chunk {
    start_time: Number,
    end_time: Number,
    pub cpu_profile: CpuProfile,
    time_deltas: Vec<Number>,
    lines: Vec<Number>,
    columns: Vec<Number>,
}

/// The events of one process that have one id.
#[derive(Default)]
pub struct Pieces(Vec<Piece>);

struct Piece {
    written: f64,
    /// What turns the times in the chunk into the trace's.
    clock_offset: f64,
    /// For a `Profile` event, the thread that it profiles. Chunks come from the profiler's own.
    starts_on: Option<String>,
    chunk: Chunk,
}

pub struct Joined {
    pub tid: String,
    pub profile: CpuProfile,
}

impl Pieces {
    pub fn add(&mut self, written: Number, starts_on: Option<String>, chunk: Chunk) {
        // V8's clock stops while a computer sleeps, and the trace's need not.
        let delay = Number(written.0 - chunk.start_time.0).get();
        let clock_offset = delay.filter(|it| !(0.0..LONGEST_DELAY).contains(it)).unwrap_or(0.0);
        let written = written.get().or(self.0.last().map(|piece| piece.written)).unwrap_or(0.0);
        self.0.push(Piece { written, clock_offset, starts_on, chunk });
    }

    /// Each `Profile` event starts a profile. Chunks before the first are left over from an earlier
    /// recording, and give one without a start time.
    pub fn join(mut self) -> Result<Vec<Joined>> {
        self.0.sort_by(|a, b| {
            a.written.total_cmp(&b.written).then(b.starts_on.is_some().cmp(&a.starts_on.is_some()))
        });
        let (mut joined, mut offset) = (Vec::new(), 0.0);
        for Piece { clock_offset, starts_on, mut chunk, .. } in self.0 {
            if starts_on.is_some() || joined.is_empty() {
                offset = clock_offset;
                joined.push(Joined {
                    tid: starts_on.unwrap_or_default(),
                    profile: CpuProfile::default(),
                });
            }
            chunk.start_time.0 += offset;
            chunk.end_time.0 += offset;
            let last = joined.len() - 1;
            chunk.add_to(&mut joined[last].profile)?;
        }
        Ok(joined)
    }
}

impl Chunk {
    fn add_to(self, whole: &mut CpuProfile) -> Result<()> {
        let (samples, deltas) = (self.cpu_profile.samples.len(), self.time_deltas.len());
        if samples != deltas {
            bail!("a chunk has {samples} samples but {deltas} timeDeltas");
        }
        whole.start_time = Number(whole.start_time.get().unwrap_or(self.start_time.0));
        whole.end_time = Number(self.end_time.get().unwrap_or(whole.end_time.0));
        whole.nodes.extend(self.cpu_profile.nodes);
        whole.samples.extend(self.cpu_profile.samples);
        whole.time_deltas.extend(self.time_deltas);
        // A chunk in which no sample has a position leaves the lists out.
        for (all, more) in [(&mut whole.lines, self.lines), (&mut whole.columns, self.columns)] {
            all.extend(more);
            all.resize(whole.samples.len(), Number::default());
        }
        Ok(())
    }
}
