//! The `.cpuprofile` of Node, Deno and Chrome's DevTools: one thread.

use std::io::Read;

use super::samples::CpuProfile;
use crate::profile::{Recording, Thread, Unit};
use crate::read::Job;
use crate::read::fault::Result;
use crate::read::json::{self, Outline};

pub fn recognises(outline: &Outline) -> bool {
    outline.has("nodes") && (outline.has("samples") || outline.has("startTime"))
}

pub fn read(job: Job, _: Outline) -> Result<Recording> {
    let mut text = Vec::new();
    job.input.text()?.read_to_end(&mut text)?;
    let raw: CpuProfile = json::parse(&text)?;
    drop(text);
    let mut recording = Recording { format: "V8 CPU profile".to_owned(), ..Recording::default() };
    let samples = if raw.samples.is_empty() {
        recording.timeless = Some("the profile has hit counts but no samples".to_owned());
        raw.hit_counts(job.profile)?
    } else {
        recording.unit = Unit::milliseconds();
        raw.timed_samples(job.profile)?
    };
    recording.has_inlined_lines = true;
    recording.remarks.extend(raw.remark_on_lines());
    job.profile.threads.push(Thread {
        name: "JavaScript".to_owned(),
        samples,
        ..Thread::default()
    });
    Ok(recording)
}
