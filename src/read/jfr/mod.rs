//! Java Flight Recorder's files, as the JDK and async-profiler write them.

mod bytes;
mod chunk;
mod doubts;
mod events;
mod kinds;
mod settings;
mod stacks;
mod types;

use std::cell::Cell;

use self::chunk::{Chunk, Header};
use self::events::Events;
use super::allowance::Allowance;
use super::fault::{Result, bail};
use super::{Job, limits, metrics};
use crate::profile::{Diagnostic, DiagnosticKind, Profile, Recording, Value, phrase};

pub fn recognises(head: &[u8]) -> bool {
    head.starts_with(chunk::MAGIC)
}

pub fn read(job: Job) -> Result<Recording> {
    let data = job.input.mapped()?;
    let allowance = Allowance::new(job.input.size, job.profile);
    let bytes_left = Cell::new(limits::inflated_size(job.input.size).max(50 * data.len() as u64));
    let (mut events, mut offset) = (Events::new(allowance), 0);
    let mut recording =
        Recording { format: "JFR".to_owned(), is_unwound: true, ..Recording::default() };
    if let Some(&[0, 0]) = data.get(4..6) {
        bail!("this JFR file has the format of JDK 7 to 10. Record with JDK 8u262, 11 or later");
    }
    while let Some(header) = Header::parse(&data[offset..]) {
        if header.major_version > 2 {
            bail!("this JFR file has version {}, and only 1 and 2 are known", header.major_version);
        }
        let chunk = Chunk::open(header, &data[offset..][..header.size], allowance, &bytes_left);
        let added = chunk.and_then(|chunk| events.add(&chunk, job.profile));
        added.map_err(|fault| fault.within(format!("the chunk at byte {offset}")))?;
        recording.started.get_or_insert(header.start.millis());
        offset += header.size;
        job.input.report_progress(offset as f64 / data.len() as f64);
    }
    if offset == 0 {
        bail!(
            "this JFR file is cut short, or its recording was never stopped: it has no whole chunk"
        );
    }
    if offset < data.len() {
        let share = 1.0 - offset as f64 / data.len() as f64;
        let problem = phrase!(
            "The file is cut short or damaged: its last {} are no whole chunk. The chunks before \
             that are counted.",
            Value::Counted(data.len() - offset, "byte")
        );
        recording
            .diagnostics
            .push(Diagnostic::new(DiagnosticKind::Damage, problem).with_share(share));
    }
    finish(events, recording, job.profile)
}

fn finish(events: Events, mut recording: Recording, profile: &mut Profile) -> Result<Recording> {
    let mut threads = Vec::from_iter(events.threads.into_values());
    let Some(main) = metrics::first_sampled(events.metrics.len(), &threads) else {
        bail!(
            "this JFR file has no samples. Record with -XX:StartFlightRecording=settings=profile"
        );
    };
    recording.diagnostics.extend(events.doubts.warnings(&events.metrics));
    recording.notes.extend(events.counted_event.map(|event| {
        phrase!("The execution samples are of the event {}, not of time.", Value::name(event))
    }));
    metrics::declare(events.metrics.into(), main, &mut threads, &mut recording);
    let threads = threads.into_iter().map(|thread| profile.threads.push(thread)).collect();
    profile.add_markers(threads, events.collections);
    Ok(recording)
}
