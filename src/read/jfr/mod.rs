//! Java Flight Recorder's files, as the JDK and async-profiler write them.

mod bytes;
mod chunk;
mod doubts;
mod events;
mod kinds;
mod omissions;
mod settings;
mod stacks;
mod types;
mod waits;

use std::cell::Cell;
use std::ops::Range;

use self::chunk::{Chunk, Header};
use self::events::Events;
use self::kinds::Kind;
use super::allowance::Allowance;
use super::fault::{Result, bail};
use super::{Job, limits, metrics};
use crate::profile::{Diagnostic, DiagnosticKind, Profile, Recording, Time, Value, phrase};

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
    if let Some(recorder) = outdated_recorder(&data) {
        bail!(
            "this JFR file has the format of {recorder}, which stillframe does not read. Record with \
             `java -XX:StartFlightRecording=filename=app.jfr,settings=profile` on JDK 11 or later, \
             or on OpenJDK 8u262 or later"
        );
    }
    let mut spans = Vec::new();
    while let Some(header) = Header::parse(&data[offset..]) {
        if header.major_version != 2 {
            bail!("this JFR file has version {}, and only 2 is known", header.major_version);
        }
        let chunk = Chunk::open(header, &data[offset..][..header.size], allowance, &bytes_left);
        let added = chunk.and_then(|chunk| events.add(&chunk, job.profile));
        added.map_err(|fault| fault.within(format!("the chunk at byte {offset}")))?;
        spans.push(header.start..header.start + header.duration);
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
    recording.started = spans.iter().map(|span| span.start).min().map(Time::millis);
    recording.duration = elapsed(spans).filter(|_| offset == data.len());
    finish(events, recording, job.profile)
}

/// The major version follows the magic number.
fn outdated_recorder(data: &[u8]) -> Option<&'static str> {
    match data.get(4..6)? {
        [0, 0] => Some("Oracle JDK 7 and 8, and of async-profiler 1"),
        [0, 1] => Some("JDK 9 and 10"),
        _ => None,
    }
}

/// The time that the chunks cover, if each tells its own. Those of two recorders overlap, and those
/// of joined files have gaps between them.
fn elapsed(mut spans: Vec<Range<Time>>) -> Option<Time> {
    spans.sort_by_key(|span| span.start);
    let (mut sum, mut reached) = (Time::ZERO, spans.first()?.start);
    for span in spans {
        if span.is_empty() {
            return None;
        }
        sum = sum + (span.end.max(reached) - span.start.max(reached));
        reached = reached.max(span.end);
    }
    Some(sum)
}

fn finish(events: Events, mut recording: Recording, profile: &mut Profile) -> Result<Recording> {
    let mut threads = Vec::from_iter(events.threads.into_values());
    let Some(main) = metrics::first_sampled(events.metrics.len(), &threads) else {
        bail!(
            "this JFR file has no samples. Record with -XX:StartFlightRecording=settings=profile"
        );
    };
    recording.diagnostics.extend(events.doubts.warnings(&events.metrics));
    let executions = events.doubts.tallies[Kind::Execution as usize].events;
    recording.diagnostics.extend(events.omissions.warnings(executions, &events.metrics, profile));
    recording.notes.extend(events.omissions.note());
    recording.notes.extend(events.counted_event.map(|event| {
        phrase!("The execution samples are of the event {}, not of time.", Value::name(event))
    }));
    metrics::declare(events.metrics.into(), main, &mut threads, &mut recording);
    let threads = threads.into_iter().map(|thread| profile.threads.push(thread)).collect();
    profile.add_markers(threads, events.collections);
    Ok(recording)
}

#[cfg(test)]
mod tests {
    use super::{Time, elapsed};

    #[test]
    fn elapsed_time_counts_overlaps_once_and_gaps_not_at_all() {
        let of = |spans: &[(i64, i64)]| {
            elapsed(spans.iter().map(|&(start, end)| Time(start)..Time(end)).collect())
        };
        assert_eq!(of(&[(10, 20), (20, 35)]), Some(Time(25)));
        assert_eq!(of(&[(12, 18), (10, 20), (50, 55)]), Some(Time(15)));
        assert_eq!(of(&[(10, 20), (20, 20)]), None);
    }
}
