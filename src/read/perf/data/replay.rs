//! Plays a recording's records in order of time, and keeps the samples of every event.

use linux_perf_data::linux_perf_event_reader::{
    AttrFlags, ClockId, CpuMode, EventRecord, Mmap2FileId, PerfClock, RawData, RawEventRecord,
    SamplingPolicy,
};
use rustc_hash::FxHashMap;

use super::deferred::{Deferred, Waiting};
use super::header::{Event, Header};
use super::machine::Machine;
use super::records::{Record, kind};
use super::sample::Sample;
use super::stacks::{Moment, Stacks};
use crate::binary::{Mapping, RuntimeAddress};
use crate::profile::{
    Diagnostic, DiagnosticKind, Metric, Phrase, Profile, Recording, Value, phrase,
};
use crate::read::fault::Result;
use crate::read::labels::Mode;
use crate::read::perf::{self, ThreadKey, Threads};
use crate::read::skipped::Skipped;
use crate::text::{decode_name, hex};

const PROT_EXEC: u32 = 4;
const MMAP_HAS_BUILD_ID: u16 = 1 << 14;

pub struct Replay<'a> {
    header: &'a Header,
    /// One event for each name that has samples, the main one first.
    metrics: Vec<&'a Event>,
    /// For each of the header's events, its place in `metrics`.
    metric_of: Vec<Option<usize>>,
    profile: &'a mut Profile,
    machine: Machine<'a>,
    stacks: Stacks,
    threads: Threads,
    /// The last reading of each counter, by its id and, if threads inherit it, the thread.
    readings: FxHashMap<(u64, Option<i32>), u64>,
    deferred: Deferred,
    /// Of all events.
    samples: Tally,
    other_records: Tally,
    kept: usize,
    /// For each metric.
    lacks_times: Vec<bool>,
    /// The kernel reports losses as they happen, and newer versions of perf again at the end.
    lost_records: u64,
    lost_samples: u64,
    throttlings: usize,
}

struct Tally {
    read: usize,
    skipped: Skipped,
}

impl Tally {
    fn new(noun: &'static str) -> Self {
        Self { read: 0, skipped: Skipped::new(noun) }
    }
}

/// What is wrong with a record, as the end of a sentence about it.
type Flaw = &'static str;
const DAMAGED: Flaw = "is damaged";

impl<'a> Replay<'a> {
    pub fn new(
        header: &'a Header,
        metrics: Vec<&'a Event>,
        machine: Machine<'a>,
        profile: &'a mut Profile,
    ) -> Self {
        let places: FxHashMap<_, _> = metrics.iter().map(|it| &it.name).zip(0..).collect();
        Self {
            header,
            metric_of: header.events.iter().map(|it| places.get(&it.name).copied()).collect(),
            lacks_times: vec![false; metrics.len()],
            metrics,
            profile,
            machine,
            stacks: Stacks::new(header.architecture.clone()),
            threads: Threads::default(),
            readings: FxHashMap::default(),
            deferred: Deferred::default(),
            samples: Tally::new("sample"),
            other_records: Tally::new("other record"),
            kept: 0,
            lost_records: 0,
            lost_samples: 0,
            throttlings: 0,
        }
    }

    pub fn play(&mut self, record: &Record) -> Result<()> {
        let (event, raw) = self.header.attribute(record)?;
        let (outcome, tally) = match record.kind {
            kind::SAMPLE => (self.play_sample(record, event), &mut self.samples),
            _ => (self.play_other(record, &raw).ok_or(DAMAGED), &mut self.other_records),
        };
        match outcome {
            Ok(()) => tally.read += 1,
            Err(flaw) => tally.skipped.add(|| phrase!("record {} {}", record.number, flaw)),
        }
        Ok(())
    }

    fn play_sample(
        &mut self,
        record: &Record,
        event: Option<usize>,
    ) -> std::result::Result<(), Flaw> {
        let index = event.ok_or("belongs to no event of the header")?;
        let event = &self.header.events[index];
        let sample = Sample::parse(record.body(), event).ok_or(DAMAGED)?;
        if sample.time.is_some_and(perf::is_impossible_time) {
            return Err("has an impossible time");
        }
        let weights = self.weights(&sample, index).ok_or("has an impossible period")?;
        if weights.is_empty() {
            return Ok(());
        }
        match sample.cookie() {
            Some(cookie) if self.deferred.chain(sample.tid, cookie).is_none() => {
                let record = record.clone().into_owned();
                self.deferred.wait(sample.tid, cookie, Waiting { record, weights });
            }
            _ => self.add_sample(&sample, record, &weights),
        }
        Ok(())
    }

    /// `None` if the record is damaged.
    fn play_other(&mut self, record: &Record, raw: &RawEventRecord) -> Option<()> {
        let body = record.body();
        match record.kind {
            kind::DEFERRED_CALL_CHAIN => {
                let tid = raw.common_data().ok()?.tid.unwrap_or(0);
                let samples = self.deferred.add_chain(tid, body)?;
                self.add_waiting(samples);
            }
            kind::LOST_SAMPLES => {
                let count = { body }.u64()?;
                self.lost_samples = self.lost_samples.saturating_add(count);
            }
            // linux-perf-data panics on a build id that is too long.
            kind::MMAP2
                if record.misc & MMAP_HAS_BUILD_ID != 0 && body.rest.get(32) > Some(&20) =>
            {
                return None;
            }
            _ => {}
        }
        match raw.parse().ok()? {
            EventRecord::Fork(fork) => self.machine.fork(&fork),
            EventRecord::Comm(name) => self.machine.rename(&name),
            EventRecord::Mmap(map) if map.is_executable => {
                let place = [map.address, map.length, map.page_offset];
                self.map(map.pid, map.cpu_mode, place, map.path, None);
            }
            EventRecord::Mmap2(map)
                if map.protection & PROT_EXEC != 0 || mode(map.cpu_mode) == Mode::Kernel =>
            {
                let id = match map.file_id {
                    Mmap2FileId::BuildId(id) if !id.is_empty() => Some(hex(&id)),
                    _ => None,
                };
                let place = [map.address, map.length, map.page_offset];
                self.map(map.pid, map.cpu_mode, place, map.path, id);
            }
            EventRecord::Lost(lost) => {
                self.lost_records = self.lost_records.saturating_add(lost.count)
            }
            EventRecord::Throttle(_) => self.throttlings += 1,
            _ => {}
        }
        Some(())
    }

    fn map(&mut self, pid: i32, cpu: CpuMode, place: [u64; 3], path: RawData, id: Option<String>) {
        let [start, length, file_offset] = place;
        let mapping = Mapping { start: RuntimeAddress(start), length, file_offset };
        let path = path.as_slice();
        match mode(cpu) {
            Mode::Kernel => self.machine.map_kernel(mapping, &decode_name(&path), id, self.profile),
            Mode::User => self.machine.map(pid, mapping, &decode_name(&path), id, self.profile),
        }
    }

    fn add_waiting(&mut self, samples: Vec<Waiting>) {
        for Waiting { record, weights } in samples {
            if let Ok((Some(event), _)) = self.header.attribute(&record)
                && let Some(sample) = Sample::parse(record.body(), &self.header.events[event])
            {
                self.add_sample(&sample, &record, &weights);
            }
        }
    }

    fn add_sample(&mut self, sample: &Sample, record: &Record, weights: &[(usize, f64)]) {
        let time = sample.time.and_then(perf::real_time);
        // On another clock, the order of samples and generated code is unknown.
        let now = if self.shares_clock_with_jits() { sample.time.unwrap_or(0) } else { u64::MAX };
        let mode = mode(CpuMode::from_misc(record.misc));
        let deferred = sample.cookie().and_then(|cookie| self.deferred.chain(sample.tid, cookie));
        let (machine, profile) = (&mut self.machine, &mut *self.profile);
        let moment = Moment { sample, deferred, mode, now, machine, profile };
        // Warnings give shares of the main metric, since metrics cannot be added up.
        let main = weights.iter().find(|&&(metric, _)| metric == 0);
        let stack = self.stacks.stack(moment, main.map_or(0.0, |&(_, weight)| weight));
        for &(metric, weight) in weights {
            let name = self.machine.thread_name(sample.tid);
            let thread = ThreadKey { pid: Some(sample.pid), tid: sample.tid, name };
            self.threads.samples(thread, metric).push(
                stack,
                Some(time.unwrap_or_default()),
                weight,
            );
            self.lacks_times[metric] |= time.is_none();
        }
        self.kept += 1;
    }

    /// What a sample of the header's event weighs in each metric. `None` if that cannot be true.
    fn weights(&mut self, sample: &Sample, event: usize) -> Option<Vec<(usize, f64)>> {
        let attributes = &self.header.events[event].attributes;
        if sample.counters.is_empty() {
            let fixed = match attributes.sampling_policy {
                SamplingPolicy::Period(period) => period.get(),
                _ => 1,
            };
            let weight = perf::weight(sample.period.unwrap_or(fixed))?;
            return Some(Vec::from_iter(self.metric_of[event].map(|metric| (metric, weight))));
        }
        let thread = attributes.flags.contains(AttrFlags::INHERIT).then_some(sample.tid);
        let mut weights = Vec::new();
        for &(id, value) in &sample.counters {
            let metric = self.header.event_with_id(id).and_then(|event| self.metric_of[event]);
            // A group can count one event twice.
            let Some(metric) = metric.filter(|&it| weights.iter().all(|&(seen, _)| seen != it))
            else {
                continue;
            };
            let previous = self.readings.insert((id, thread), value).unwrap_or(0);
            // A new thread that has the id of an old one counts from zero.
            if let Some(growth @ 1..) = value.checked_sub(previous).or(thread.map(|_| value)) {
                weights.push((metric, perf::weight(growth)?));
            }
        }
        Some(weights)
    }

    fn shares_clock_with_jits(&self) -> bool {
        matches!(self.metrics[0].attributes.clock, PerfClock::ClockId(ClockId::Monotonic))
    }

    pub fn finish(mut self, recording: &mut Recording) -> Result<()> {
        let abandoned = self.deferred.abandon();
        self.add_waiting(abandoned);
        let warnings = self.warnings();
        for Tally { read, skipped } in [self.samples, self.other_records] {
            recording.diagnostics.extend(skipped.finish(read)?);
        }
        recording.diagnostics.extend(warnings);
        recording.is_unwound = self.stacks.were_unwound();
        recording.stack_walk = self.stacks.walk();
        let metrics = self.metrics.iter().zip(self.lacks_times).map(|(event, lacks_times)| {
            let why = perf::why_waits_are_timeless(&event.name).unwrap_or("perf recorded no times");
            Metric { timeless: lacks_times.then(|| why.to_owned()), ..super::metric(event) }
        });
        self.threads.add_to(self.profile, (metrics.collect(), 0), recording);
        Ok(())
    }

    fn warnings(&self) -> Vec<Diagnostic> {
        let warning = |problem: Phrase, remedy: &'static str| {
            Diagnostic::new(DiagnosticKind::Recording, problem).with_remedy(remedy)
        };
        let mut warnings = Vec::new();
        let lost = self.lost_records.max(self.lost_samples);
        if lost > 0 {
            let problem = phrase!(
                "perf lost {} and kept {}, so busy periods may weigh too little.",
                Value::Counted(lost as usize, "record"),
                Value::Counted(self.kept, "sample")
            );
            let remedy = "Record with a larger buffer (-m) or a lower frequency (-F).";
            let share = lost as f64 / (lost as f64 + self.samples.read as f64);
            warnings.push(warning(problem, remedy).with_share(share));
        }
        if self.throttlings > 0 {
            let problem = phrase!(
                "The kernel throttled sampling {}, so some samples are missing.",
                Value::Counted(self.throttlings, "time")
            );
            warnings.push(warning(problem, "Record at a lower frequency (-F)."));
        }
        if self.machine.has_jitdumps() && !self.shares_clock_with_jits() {
            let problem = "The samples and the jitdump use different clocks, so memory that the JIT \
                           used twice is credited to its last function.";
            warnings.push(warning(problem.into(), "Record with `perf record -k mono`."));
        }
        warnings.extend(self.machine.warning_of_missing_jitdumps());
        warnings.extend(self.stacks.warnings(self.profile));
        warnings
    }
}

fn mode(cpu: CpuMode) -> Mode {
    match cpu {
        CpuMode::Kernel | CpuMode::GuestKernel | CpuMode::Hypervisor => Mode::Kernel,
        _ => Mode::User,
    }
}
