//! Plays a recording's records in order of time, and keeps the samples of the chosen event.

use linux_perf_data::linux_perf_event_reader::{
    ClockId, CpuMode, EventRecord, Mmap2FileId, PerfClock, RawData, SamplingPolicy,
};
use rustc_hash::FxHashMap;

use super::header::{Event, Header};
use super::machine::Machine;
use super::records::{Record, kind};
use super::sample::Sample;
use super::stacks::{Moment, Stacks};
use crate::Options;
use crate::profile::{Profile, Recording, Time};
use crate::read::fault::{Fault, Result, bail};
use crate::read::image::{Mapping, RuntimeAddress};
use crate::read::labels::Mode;
use crate::read::limits;
use crate::read::perf::{ThreadKey, Threads};
use crate::text::{counted, decode_name, hex};

const PROT_EXEC: u32 = 4;
const MMAP_HAS_BUILD_ID: u16 = 1 << 14;

pub struct Replay<'a> {
    header: &'a Header,
    chosen: &'a Event,
    profile: &'a mut Profile,
    machine: Machine<'a>,
    stacks: Stacks,
    threads: Threads,
    /// The last reading of each counter, by its id.
    readings: FxHashMap<u64, u64>,
    kept: usize,
    lacks_times: bool,
    /// The kernel reports losses as they happen, and newer versions of perf again at the end.
    lost_records: u64,
    lost_samples: u64,
    throttlings: usize,
}

impl<'a> Replay<'a> {
    pub fn new(
        header: &'a Header,
        chosen: &'a Event,
        options: &'a Options,
        profile: &'a mut Profile,
    ) -> Self {
        Self {
            header,
            chosen,
            profile,
            machine: Machine::new(header, options),
            stacks: Stacks::new(header.architecture.clone()),
            threads: Threads::default(),
            readings: FxHashMap::default(),
            kept: 0,
            lacks_times: false,
            lost_records: 0,
            lost_samples: 0,
            throttlings: 0,
        }
    }

    pub fn play(&mut self, record: &Record) -> Result<()> {
        let (event, raw) = self.header.attribute(record)?;
        let damaged = || Fault(format!("a record of type {} is damaged", record.kind));
        let body = record.body();
        match record.kind {
            kind::SAMPLE => {
                let event = &self.header.events[event];
                let sample = Sample::parse(body, event).ok_or_else(damaged)?;
                return self.add_sample(&sample, event, mode(CpuMode::from_misc(record.misc)));
            }
            kind::LOST_SAMPLES => {
                let count = { body }.u64().ok_or_else(damaged)?;
                self.lost_samples = self.lost_samples.saturating_add(count);
            }
            // linux-perf-data panics on a build id that is too long.
            kind::MMAP2
                if record.misc & MMAP_HAS_BUILD_ID != 0 && body.rest.get(32) > Some(&20) =>
            {
                return Err(damaged());
            }
            _ => {}
        }
        match raw.parse().map_err(|_| damaged())? {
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
        Ok(())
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

    fn add_sample(&mut self, sample: &Sample, event: &Event, mode: Mode) -> Result<()> {
        let Some(weight) = self.weight(sample, event) else { return Ok(()) };
        let time = sample.time.unwrap_or(0);
        let Ok(nanos) = i64::try_from(time) else {
            bail!("a sample has the impossible time {time}")
        };
        self.lacks_times |= sample.time.is_none();
        // On another clock, the order of samples and generated code is unknown.
        let now = if self.shares_clock_with_jits() { time } else { u64::MAX };
        let (machine, profile) = (&mut self.machine, &mut *self.profile);
        let stack = self.stacks.stack(Moment { sample, mode, now, machine, profile });
        let name = self.machine.thread_name(sample.tid);
        let samples =
            self.threads.samples(ThreadKey { pid: Some(sample.pid), tid: sample.tid, name });
        samples.push(stack, Some(Time(nanos)), limits::checked_weight(weight as f64)?);
        self.kept += 1;
        Ok(())
    }

    /// `None` if the sample tells nothing about the chosen event.
    fn weight(&mut self, sample: &Sample, event: &Event) -> Option<u64> {
        if sample.counters.is_empty() {
            let fixed = match event.attributes.sampling_policy {
                SamplingPolicy::Period(period) => period.get(),
                _ => 1,
            };
            return (event.name == self.chosen.name).then(|| sample.period.unwrap_or(fixed));
        }
        let is_chosen = |id| {
            let event = self.header.event_with_id(id);
            event.is_some_and(|index| self.header.events[index].name == self.chosen.name)
        };
        let &(id, value) = sample.counters.iter().find(|&&(id, _)| is_chosen(id))?;
        let previous = self.readings.insert(id, value).unwrap_or(0);
        value.checked_sub(previous).filter(|&growth| growth > 0)
    }

    fn shares_clock_with_jits(&self) -> bool {
        matches!(self.chosen.attributes.clock, PerfClock::ClockId(ClockId::Monotonic))
    }

    pub fn finish(self, recording: &mut Recording) {
        let lost = self.lost_records.max(self.lost_samples);
        if lost > 0 {
            recording.warnings.push(format!(
                "perf lost {} and kept {}, so busy periods may weigh too little. Record with a \
                 larger buffer (-m) or a lower frequency (-F).",
                counted(lost as usize, "record"),
                counted(self.kept, "sample")
            ));
        }
        if self.throttlings > 0 {
            recording.warnings.push(format!(
                "The kernel throttled sampling {}, so some samples are missing. Record at a lower \
                 frequency (-F).",
                counted(self.throttlings, "time")
            ));
        }
        if self.machine.has_jitdumps() && !self.shares_clock_with_jits() {
            let warning = "The samples and the jitdump use different clocks, so memory that the JIT \
                           used twice is credited to its last function. Record with `perf record -k mono`.";
            recording.warnings.push(warning.to_owned());
        }
        recording.warnings.extend(self.machine.warning_of_missing_jitdumps());
        recording.warnings.extend(self.stacks.warnings());
        recording.is_unwound = self.stacks.were_unwound();
        recording.timeless = self.lacks_times.then(|| "perf recorded no times".to_owned());
        self.threads.add_to(self.profile);
    }
}

fn mode(cpu: CpuMode) -> Mode {
    match cpu {
        CpuMode::Kernel | CpuMode::GuestKernel | CpuMode::Hypervisor => Mode::Kernel,
        _ => Mode::User,
    }
}
