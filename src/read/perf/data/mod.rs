//! perf.data, in its file and pipe forms.
//!
//! A first pass completes the header and finds the events that have samples. A second replays the
//! records in order of time, because an address means whatever was mapped there at that moment.

mod bytes;
mod deferred;
mod folder;
mod frame_pointers;
mod header;
mod jit;
mod kernel;
mod machine;
mod ranges;
mod records;
mod replay;
mod sample;
mod stacks;
mod unwind;

use std::collections::BTreeSet;

use linux_perf_data::linux_perf_event_reader::{SampleFormat, SamplingPolicy};

use self::bytes::Bytes;
use self::header::{Event, Header};
use self::records::{TimeOrder, for_each_record, kind};
use self::replay::Replay;
use self::sample::Sample;
use crate::profile::{
    Diagnostic, DiagnosticKind, Metric, Quantity, Recording, Time, Value, file_name, phrase,
};
use crate::read::Job;
use crate::read::fault::{Result, bail};

pub fn recognises(head: &[u8]) -> bool {
    head.starts_with(b"PERFILE2") || head.starts_with(b"2ELIFREP")
}

pub fn read(job: Job) -> Result<Recording> {
    let file = job.input.mapped()?;
    let (mut header, data) = Header::parse(&file)?;
    let mut parts = folder::Parts::default();
    if header.is_part_of_folder {
        parts = folder::parts(job.path, job.profile)?;
    }
    let others = parts.files.iter().map(|(file, size)| (Bytes { rest: file, ..data }, *size));
    let sections: Vec<_> = [(data, job.input.size)].into_iter().chain(others).collect();
    let (mut sampled, mut unread) = (BTreeSet::new(), 0);
    for &(data, saved_size) in &sections {
        unread += survey(&mut header, data, saved_size, &mut sampled)?;
    }
    if sampled.is_empty() && header.is_part_of_folder && parts.files.is_empty() {
        bail!(
            "`perf record --threads` put its samples in data.0, data.1 and so on. Give the file \
             `data` in the folder that holds them"
        );
    }
    if sampled.is_empty() {
        let cause = match header.is_unfinished || unread > 0 {
            true => "the recording was killed, or the file cut short, before any was written",
            false => "the command may have ended before the first was due",
        };
        bail!("this perf.data has no samples: {cause}");
    }
    let mut sampled: Vec<_> = sampled.into_iter().map(|index| &header.events[index]).collect();
    let mut seen = BTreeSet::new();
    sampled.retain(|event| seen.insert(&event.name));
    let size = sections.iter().map(|(data, _)| data.rest.len()).sum();
    let mut recording = describe(&header, damage(&header, size, unread));
    recording.diagnostics.extend(parts.warning.clone());

    let machine = machine::Machine::new(&header, job.options, job.finder);
    let mut replay = Replay::new(&header, sampled, machine, job.profile);
    let mut order = TimeOrder::default();
    for &(data, saved_size) in &sections {
        for_each_record(data, saved_size, |record, share| {
            // A round says nothing about the records of other files.
            if record.kind == kind::FINISHED_ROUND && sections.len() == 1 {
                job.input.report_progress(share);
                order.end_round().try_for_each(|record| replay.play(&record))?;
            } else if record.kind < kind::ATTRIBUTES && record.body().rest.is_empty() {
                // It has no time to wait for, and waiting would take five times its size.
                replay.play(&record)?;
            } else if record.kind < kind::ATTRIBUTES {
                let time = header.attribute(&record)?.1.timestamp();
                order.push(time.filter(|&time| super::real_time(time).is_some()), record);
            }
            Ok(())
        })?;
    }
    order.release(u64::MAX).try_for_each(|record| replay.play(&record))?;
    replay.finish(&mut recording)?;
    Ok(recording)
}

/// Adds the events that have samples, and returns how many bytes at the end are no records.
fn survey(
    header: &mut Header,
    data: Bytes,
    saved_size: u64,
    sampled: &mut BTreeSet<usize>,
) -> Result<usize> {
    for_each_record(data, saved_size, |record, _| {
        if record.kind != kind::SAMPLE {
            return header.add_record(&record);
        }
        let (Some(index), _) = header.attribute(&record)? else { return Ok(()) };
        sampled.insert(index);
        // With `-e '{a,b}:S'`, the leader's samples carry the counts of the whole group.
        let event = &header.events[index];
        if event.layout.sample_format.contains(SampleFormat::READ) {
            let counters =
                Sample::parse(record.body(), event).into_iter().flat_map(|it| it.counters);
            sampled.extend(counters.filter_map(|(id, _)| header.event_with_id(id)));
        }
        Ok(())
    })
}

/// `size` is that of the records that the file has, of which `unread` bytes could not be read.
fn damage(header: &Header, size: usize, unread: usize) -> Option<Diagnostic> {
    const NO_BUILD_IDS: &str = "the build ids are missing, so binaries are matched by name alone";
    let lost = unread as f64 + header.missing_bytes as f64;
    let share = (lost / (size as f64 + header.missing_bytes as f64)).min(1.0);
    let warning = |problem| Diagnostic::new(DiagnosticKind::Damage, problem);
    if header.missing_bytes > 0 {
        let problem = phrase!(
            "The file is cut short: the last {} of its records are lost. The samples before that \
             are counted, but {}.",
            Value::Share(share),
            NO_BUILD_IDS
        );
        Some(warning(problem).with_share(share))
    } else if header.is_unfinished {
        Some(warning(phrase!(
            "The recording was killed, or the file is cut short. The samples that were written \
             are counted, but {}.",
            NO_BUILD_IDS
        )))
    } else if unread > 0 {
        let problem = phrase!(
            "The recording is cut short or damaged: its last {} could not be read. The samples \
             before that are counted.",
            Value::Counted(unread, "byte")
        );
        Some(warning(problem).with_share(share))
    } else {
        None
    }
}

fn metric(event: &Event) -> Metric {
    let unit = super::unit(&event.name);
    let nanos = match event.attributes.sampling_policy {
        SamplingPolicy::Frequency(hertz) => 1_000_000_000u64.checked_div(hertz),
        SamplingPolicy::Period(period) if unit.quantity == Quantity::Nanoseconds => {
            Some(period.get())
        }
        _ => None,
    };
    let interval = nanos.and_then(|nanos| i64::try_from(nanos).ok()).filter(|&it| it > 0).map(Time);
    Metric { interval, ..Metric::new(&event.name, unit) }
}

fn describe(header: &Header, damage: Option<Diagnostic>) -> Recording {
    let system = header.release.as_ref().map(|release| format!("Linux {release}"));
    let platform: Vec<_> = [system, header.architecture.clone(), header.processor.clone()]
        .into_iter()
        .flatten()
        .collect();
    Recording {
        format: "perf.data".to_owned(),
        product: (!header.command_line.is_empty())
            .then(|| workload(header.command_line.iter().map(String::as_str))),
        platform: (!platform.is_empty()).then(|| platform.join(", ")),
        started: header.started,
        diagnostics: Vec::from_iter(damage),
        ..Recording::default()
    }
}

/// The program that perf's command line ran. Its arguments are left out: they can hold secrets,
/// and the report may be published.
pub fn workload<'a>(words: impl Iterator<Item = &'a str>) -> String {
    const SHORT_WITH_VALUE: &str = "ceCDFGjkmoprtu";
    const LONG_WITH_VALUE: &[&str] = &[
        "call-graph",
        "event",
        "output",
        "freq",
        "count",
        "pid",
        "tid",
        "cpu",
        "clockid",
        "delay",
        "mmap-pages",
        "filter",
        "affinity",
        "branch-filter",
        "cgroup",
        "control",
        "max-size",
        "mmap-flush",
        "num-thread-synthesize",
        "off-cpu-thresh",
        "pfm-events",
        "proc-map-timeout",
        "realtime",
        "setup-filter",
        "switch-max-files",
        "switch-output-event",
        "synth",
        "uid",
        "vmlinux",
    ];
    let mut words = words.skip_while(|&word| word != "record").skip(1);
    while let Some(word) = words.next() {
        let takes_value = match (word.strip_prefix("--"), word.strip_prefix('-')) {
            (Some(long), _) => LONG_WITH_VALUE.contains(&long),
            (_, Some(short)) => short
                .find(|it| SHORT_WITH_VALUE.contains(it))
                .is_some_and(|at| at + 1 == short.len()),
            _ => return file_name(word).to_owned(),
        };
        if takes_value {
            words.next();
        }
    }
    "perf record".to_owned()
}
