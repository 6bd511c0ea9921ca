//! What each kind of event becomes: a sample of some metric, a marker or a deoptimisation.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::chunk::{Chunk, Value};
use super::doubts::Doubts;
use super::kinds::{self, Kind};
use super::omissions::Omissions;
use super::settings::Settings;
use super::stacks::{Stacks, class_name, line_of};
use super::waits;
use crate::profile::{
    Deopt, DeoptKind, DeoptSubject, Id, LabelSetId, Marker, Metric, MetricId, Profile, Quantity,
    StackId, Thread, Time,
};
use crate::read::allowance::Allowance;
use crate::read::fault::Result;
use crate::read::limits;

/// The most rows that one event becomes. async-profiler puts up to 1,000 samples into one.
const ROWS_OF_A_BATCH: u32 = 32;

/// What all chunks of a file add up to.
pub struct Events {
    /// By the system's id, Java's id and the name.
    pub threads: IndexMap<(i64, i64, String), Thread, FxBuildHasher>,
    /// In the order of `Kind`.
    pub metrics: [Metric; Kind::COUNT],
    pub collections: Vec<Marker>,
    pub doubts: Doubts,
    pub omissions: Omissions,
    /// What the execution samples are of, if not of time.
    pub counted_event: Option<String>,
    /// The latest ones. async-profiler writes them into its first chunk only.
    settings: Settings,
    rows_of_batches: usize,
    allowance: Allowance,
}

/// What has been made of one chunk's constants.
struct Known<'a> {
    chunk: &'a Chunk<'a>,
    stacks: Stacks,
    settings: Settings,
    /// async-profiler gives its samples of the CPU a state of their own. An execution sample in
    /// any other state is then one of the wall clock.
    has_state_for_cpu: bool,
    threads: FxHashMap<u64, usize>,
    /// What each stack of a native sample becomes if the thread waits.
    idle_stacks: FxHashMap<StackId, Option<StackId>>,
    /// By the label's key and the constant's.
    labels: FxHashMap<(&'static str, u64), Option<LabelSetId>>,
}

impl Events {
    pub fn new(allowance: Allowance) -> Self {
        Self {
            threads: IndexMap::default(),
            metrics: kinds::metrics(),
            collections: Vec::new(),
            doubts: Doubts::default(),
            omissions: Omissions::default(),
            counted_event: None,
            settings: Settings::default(),
            rows_of_batches: 0,
            allowance,
        }
    }

    pub fn add(&mut self, chunk: &Chunk, profile: &mut Profile) -> Result<()> {
        if let Some(settings) = Settings::of(chunk)? {
            self.settings = settings;
        }
        let known = &mut Known {
            chunk,
            stacks: Stacks::new(chunk),
            settings: self.settings.clone(),
            has_state_for_cpu: chunk.has_constant("jdk.types.ThreadState", "STATE_DEFAULT"),
            threads: FxHashMap::default(),
            idle_stacks: FxHashMap::default(),
            labels: FxHashMap::default(),
        };
        let earlier = self.doubts.tallies.each_ref().map(|tally| tally.events);
        chunk.for_each_event(|name, event| self.add_event(name, event, known, profile))?;
        self.apply_settings(earlier);
        Ok(())
    }

    /// `earlier` has the number of events of each kind before the chunk that was just added.
    fn apply_settings(&mut self, earlier: [u64; Kind::COUNT]) {
        let Self { settings, metrics, omissions, doubts, .. } = self;
        // With `--jfrsync`, the JDK's chunks have settings for samples that async-profiler takes.
        let was_sampled = |kind| doubts.tallies[kind as usize].events > earlier[kind as usize];
        for kind in [Kind::Execution, Kind::CpuTime, Kind::Wall, Kind::Native] {
            let (metric, asked) = (&mut metrics[kind as usize], settings.interval(kind));
            if earlier[kind as usize] == 0 {
                metric.interval = asked;
            } else if was_sampled(kind) {
                metric.interval.take_if(|before| asked.is_some_and(|asked| asked != *before));
            }
            metric.skips_threads |= was_sampled(kind) && settings.skips_threads(kind);
        }
        for kind in [Kind::Lock, Kind::Parked].into_iter().filter(|&kind| was_sampled(kind)) {
            let threshold = &mut omissions.thresholds[kind as usize];
            *threshold = settings.thresholds[kind as usize].max(*threshold);
        }
        omissions.lacks_native_samples |=
            was_sampled(Kind::Execution) && settings.has_native_samples_off;
        if let Some(event) = settings.counted_event() {
            self.counted_event = Some(event.to_owned());
        }
    }

    fn add_event(
        &mut self,
        name: &str,
        event: Value,
        known: &mut Known,
        profile: &mut Profile,
    ) -> Result<()> {
        let (chunk, doubts) = (known.chunk, &mut self.doubts);
        let count = |sum: &mut u64, field| {
            event.number(field).map(|more| *sum = sum.saturating_add_signed(more))
        };
        match name {
            "jdk.Deoptimization" => self.add_deopt(event, known, profile),
            "jdk.GarbageCollection" => {
                self.add_collection("Garbage collection", event, chunk, profile)
            }
            "jdk.GCPhasePause" => self.add_collection("GC pause", event, chunk, profile),
            "jdk.DataLoss" => count(&mut doubts.lost_bytes, "amount"),
            "jdk.CPUTimeSamplesLost" => count(&mut doubts.lost_cpu_samples, "lostSamples"),
            "jdk.ThreadStart" => {
                let id = event.get("thread")?.number("javaThreadId")?;
                // The JVM announces its main thread once the recorder is running.
                if !event.get("parentThread")?.is_null() {
                    doubts.new_threads.insert(id);
                }
                Ok(())
            }
            _ => self.add_sample(name, event, known, profile),
        }
    }

    fn add_sample(
        &mut self,
        name: &str,
        event: Value,
        known: &mut Known,
        profile: &mut Profile,
    ) -> Result<()> {
        let Some((mut kind, weight, class)) = kinds::sampled(name) else { return Ok(()) };
        if kind == Kind::Execution
            && (known.settings.samples_wall_clock()
                || (known.has_state_for_cpu && event.text("state")? != "STATE_DEFAULT"))
        {
            kind = Kind::Wall;
        }
        let header = known.chunk.header;
        let mut weight = weight.map_or(Ok(1), |field| event.number(field))?;
        // async-profiler leaves it out where it samples allocations by other means.
        if kind == Kind::Tlab && weight == 0 {
            weight = event.number("allocationSize")?;
        }
        let weight = limits::checked_weight(match kind.quantity() {
            Some(Quantity::Nanoseconds) => header.nanoseconds(weight).round(),
            _ => weight as f64,
        })?;
        // async-profiler knows the tiers of frames only where a timer struck.
        let (trace, with_tiers) = (event.get("stackTrace")?, kind.is_taken_by_timer());
        let mut trace = known.stacks.trace(trace, with_tiers, &mut self.allowance, profile)?;
        if let (Kind::Native, Some(stack)) = (kind, trace.stack) {
            trace.stack = Some(self.native_stack(stack, event, known, profile)?);
        }
        let labels = match class {
            Some(field) => known.labels("class", event.get(field)?, profile)?,
            None => known.labels("state", event.get("state")?, profile)?,
        };
        let time = header.time(event.number("startTime")?)?;
        self.doubts.tallies[kind as usize].add(weight, trace.is_truncated);
        if kind == Kind::Allocated {
            let thread = event.get("eventThread")?;
            if thread.number("virtual")? == 0 {
                self.doubts.see_allocation(thread.number("javaThreadId")?, time, weight);
            }
        }
        let (mut rows, mut step) = (1, 0.0);
        if kind == Kind::Wall && weight > 1.0 {
            (rows, step) = (ROWS_OF_A_BATCH.min(weight as u32), known.step(event, weight)?);
            self.rows_of_batches += rows as usize;
            self.allowance.check_rows(self.rows_of_batches)?;
        }
        let samples = self.thread(event, known)?.samples_mut(MetricId::new(kind as usize));
        let mut done = 0.0;
        for row in 1..=rows {
            let next = (weight * f64::from(row) / f64::from(rows)).floor();
            samples.push(trace.stack, Some(time + Time((done * step) as i64)), next - done);
            samples.label_last(labels);
            done = next;
        }
        Ok(())
    }

    /// A thread that waits in native code is idle. One that works there is missing from the
    /// execution samples.
    fn native_stack(
        &mut self,
        stack: StackId,
        event: Value,
        known: &mut Known,
        profile: &mut Profile,
    ) -> Result<StackId> {
        let idle =
            *known.idle_stacks.entry(stack).or_insert_with(|| waits::as_idle(stack, profile));
        if idle.is_some() {
            self.omissions.native_waiters.insert(event.get("sampledThread")?.key);
        } else {
            let method = profile.frames[profile.stacks.key(stack)].function;
            *self.omissions.native_work.entry(method).or_default() += 1;
        }
        Ok(idle.unwrap_or(stack))
    }

    /// The event names the innermost method, which may have been inlined.
    fn add_deopt(&mut self, event: Value, known: &mut Known, profile: &mut Profile) -> Result<()> {
        let method = known.stacks.method(event.get("method")?, profile)?.function;
        let deopt = Deopt {
            time: known.chunk.header.time(event.number("startTime")?)?,
            kind: DeoptKind::Bailout(profile.strings.intern(&event.text("reason")?)),
            subject: DeoptSubject::Function(method),
            position: line_of(method, event, profile)?,
        };
        self.thread(event, known)?.deopts.push(deopt);
        Ok(())
    }

    fn add_collection(
        &mut self,
        name: &str,
        event: Value,
        chunk: &Chunk,
        profile: &mut Profile,
    ) -> Result<()> {
        let ticks = event.number("startTime")?;
        let end = chunk.header.time(ticks.saturating_add(event.number("duration")?.max(0)))?;
        let (collector, cause) = (event.text("name")?, event.text("cause")?);
        let text =
            if cause.is_empty() { collector } else { format!("{collector}, {cause}").into() };
        let (name, text) = (profile.strings.intern(name), Some(profile.strings.intern(&text)));
        self.collections.push(Marker { name, text, start: chunk.header.time(ticks)?, end });
        Ok(())
    }

    fn thread(&mut self, event: Value, known: &mut Known) -> Result<&mut Thread> {
        let sampled = event.get("sampledThread")?;
        let thread = if sampled.is_null() { event.get("eventThread")? } else { sampled };
        if let Some(&place) = known.threads.get(&thread.key) {
            return Ok(&mut self.threads[place]);
        }
        // There can be millions of virtual threads, of a sample or two each.
        let key = if thread.number("virtual")? != 0 {
            (0, 0, "Virtual threads".to_owned())
        } else {
            let name = Some(thread.text("javaName")?).filter(|name| !name.is_empty());
            let name = name.map_or_else(|| thread.text("osName"), Ok)?.into_owned();
            (thread.number("osThreadId")?, thread.number("javaThreadId")?, name)
        };
        let (name, tid) = (key.2.clone(), key.0.to_string());
        let entry = self.threads.entry(key);
        known.threads.insert(thread.key, entry.index());
        Ok(entry.or_insert(Thread { name, tid, ..Thread::default() }))
    }
}

impl Known<'_> {
    /// The nanoseconds between the samples that a batch stands for, of a thread that stayed asleep.
    fn step(&self, batch: Value, samples: f64) -> Result<f64> {
        Ok(match batch.number("timeSpan")? {
            ticks @ 1.. => self.chunk.header.nanoseconds(ticks) / (samples - 1.0),
            _ => self.settings.interval(Kind::Wall).map_or(0.0, |interval| interval.0 as f64),
        })
    }

    /// `value` is a class, or a thread's state. That a thread was running goes without saying.
    fn labels(
        &mut self,
        key: &'static str,
        value: Value,
        profile: &mut Profile,
    ) -> Result<Option<LabelSetId>> {
        if value.is_null() {
            return Ok(None);
        }
        if let Some(&known) = self.labels.get(&(key, value.key)) {
            return Ok(known);
        }
        let name = value.text("name")?;
        let is_plain = ["", "STATE_RUNNABLE", "STATE_DEFAULT"].contains(&&*name);
        let label = (!is_plain).then(|| profile.label(key, &class_name(&name)));
        let labels = profile.add_labels(Vec::from_iter(label));
        self.labels.insert((key, value.key), labels);
        Ok(labels)
    }
}
