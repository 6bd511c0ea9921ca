//! The `.cpuprofile` of Node, Deno, Bun and Chrome's DevTools: one thread.

use std::io::Read;

use super::gaps::Gaps;
use super::nodes::Node;
use super::samples::CpuProfile;
use super::{bun, deno, head_tree};
use crate::profile::{Recording, Thread, Unit};
use crate::read::Job;
use crate::read::fault::Result;
use crate::read::json::{self, Outline};

pub fn recognises(outline: &Outline) -> bool {
    // A heap profile has `head` and `samples` too, but no times.
    (outline.has("nodes") && (outline.has("samples") || outline.has("startTime")))
        || (outline.has("head") && (outline.has("timestamps") || outline.has("startTime")))
}

pub fn read(job: Job, outline: Outline) -> Result<Recording> {
    let mut raw: CpuProfile = if outline.has("nodes") {
        let mut text = Vec::new();
        job.input.text()?.read_to_end(&mut text)?;
        json::parse(&text)?
    } else {
        head_tree::read(job.input)?
    };
    raw.nodes.iter_mut().for_each(Node::follow_devtools);
    if bun::wrote(&raw) {
        bun::mark_pauses(&mut raw);
        bun::join_async_functions(&mut raw.nodes);
    }
    let mut gaps = Gaps::new();
    let mut recording = Recording {
        format: "V8 CPU profile".to_owned(),
        product_is_engine: true,
        diagnostics: Vec::from_iter(deno::drop_unmapped_lines(&mut raw.nodes)),
        ..Recording::default()
    };
    let samples = if raw.samples.is_empty() {
        recording.metric.timeless = Some("the profile has hit counts but no samples".to_owned());
        raw.hit_counts(&mut gaps, job.profile)?
    } else {
        (recording.metric.unit, recording.splits_samples) = (Unit::milliseconds(), true);
        raw.timed_samples(&mut gaps, job.profile)?
    };
    recording.has_inlined_lines = true;
    recording.notes.extend(raw.note_on_lines());
    recording.diagnostics.extend(gaps.finish()?);
    job.profile.threads.push(Thread {
        name: "JavaScript".to_owned(),
        samples,
        ..Thread::default()
    });
    Ok(recording)
}
