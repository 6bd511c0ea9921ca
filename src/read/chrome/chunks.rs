//! Joins the chunks in which a trace holds V8's CPU profiles.

use serde::Deserialize;

use super::samples::CpuProfile;
use crate::read::fault::{Result, bail};
use crate::read::json::Number;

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
        let written = written.get().or(self.0.last().map(|piece| piece.written)).unwrap_or(0.0);
        self.0.push(Piece { written, starts_on, chunk });
    }

    /// Each `Profile` event starts a profile. Chunks before the first are left over from an earlier
    /// recording, and give one without a start time.
    pub fn join(mut self) -> Result<Vec<Joined>> {
        self.0.sort_by(|a, b| {
            a.written.total_cmp(&b.written).then(b.starts_on.is_some().cmp(&a.starts_on.is_some()))
        });
        let mut joined = Vec::new();
        for Piece { starts_on, chunk, .. } in self.0 {
            if starts_on.is_some() || joined.is_empty() {
                joined.push(Joined {
                    tid: starts_on.unwrap_or_default(),
                    profile: CpuProfile::default(),
                });
            }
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
