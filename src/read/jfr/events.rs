//! What each kind of event becomes: a sample of some metric, a marker or a deoptimisation.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::chunk::{Chunk, Value};
use super::stacks::{Stacks, class_name, line_of};
use crate::profile::{
    Deopt, DeoptKind, DeoptSubject, Id, LabelSetId, Marker, Metric, MetricId, Profile, Quantity,
    Thread, Time, Unit,
};
use crate::read::allowance::Allowance;
use crate::read::fault::Result;
use crate::read::limits;

/// The first that has samples is the main metric.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Execution,
    CpuTime,
    Wall,
    Native,
    Allocated,
    Tlab,
    Live,
    Malloc,
    Lock,
    Parked,
}

/// In the order of `Kind`. Without a quantity, it counts samples.
const METRICS: [(&str, Option<Quantity>); 10] = [
    ("execution-samples", None),
    ("cpu-time-samples", None),
    ("wall-samples", None),
    ("native-samples", None),
    ("allocated-bytes", Some(Quantity::Bytes)),
    ("tlab-bytes", Some(Quantity::Bytes)),
    ("live-bytes", Some(Quantity::Bytes)),
    ("malloc-bytes", Some(Quantity::Bytes)),
    ("lock-wait", Some(Quantity::Nanoseconds)),
    ("park-wait", Some(Quantity::Nanoseconds)),
];

/// An event's metric, the field that holds its weight, and the one that names a class.
fn sampled(event: &str) -> Option<(Kind, Option<&'static str>, Option<&'static str>)> {
    let class = Some("objectClass");
    Some(match event {
        "jdk.ExecutionSample" => (Kind::Execution, None, None),
        "jdk.CPUTimeSample" => (Kind::CpuTime, None, None),
        "profiler.WallClockSample" => (Kind::Wall, Some("samples"), None),
        "jdk.NativeMethodSample" => (Kind::Native, None, None),
        "jdk.ObjectAllocationSample" => (Kind::Allocated, Some("weight"), class),
        "jdk.ObjectAllocationInNewTLAB" => (Kind::Tlab, Some("tlabSize"), class),
        "jdk.ObjectAllocationOutsideTLAB" => (Kind::Tlab, Some("allocationSize"), class),
        "profiler.LiveObject" => (Kind::Live, Some("allocationSize"), class),
        "profiler.Malloc" => (Kind::Malloc, Some("size"), None),
        "jdk.JavaMonitorEnter" => (Kind::Lock, Some("duration"), Some("monitorClass")),
        "jdk.ThreadPark" => (Kind::Parked, Some("duration"), Some("parkedClass")),
        _ => return None,
    })
}

/// What all chunks of a file add up to.
pub struct Events {
    /// By the system's id, Java's id and the name.
    pub threads: IndexMap<(i64, i64, String), Thread, FxBuildHasher>,
    pub metrics: Vec<Metric>,
    /// For each metric, the weight of all samples, and that of those whose stacks are cut.
    pub weights: [(f64, f64); METRICS.len()],
    pub collections: Vec<Marker>,
    pub lost_bytes: u64,
    allowance: Allowance,
}

/// What has been made of one chunk's constants.
struct Known<'a> {
    chunk: &'a Chunk<'a>,
    stacks: Stacks,
    threads: FxHashMap<u64, usize>,
    /// By the label's key and the constant's.
    labels: FxHashMap<(&'static str, u64), Option<LabelSetId>>,
}

impl Events {
    pub fn new(allowance: Allowance) -> Self {
        let metric = |(name, quantity): (&str, Option<Quantity>)| {
            Metric::new(name, quantity.map(|it| Unit::new(name, it)).unwrap_or_default())
        };
        let (threads, weights, collections, lost_bytes) = Default::default();
        Self {
            metrics: METRICS.map(metric).into(),
            threads,
            weights,
            collections,
            lost_bytes,
            allowance,
        }
    }

    pub fn add(&mut self, chunk: &Chunk, profile: &mut Profile) -> Result<()> {
        let (threads, labels) = Default::default();
        let known = &mut Known { chunk, stacks: Stacks::new(chunk), threads, labels };
        chunk.for_each_event(|name, event| match name {
            "jdk.Deoptimization" => self.add_deopt(event, known, profile),
            "jdk.GarbageCollection" => {
                self.add_collection("Garbage collection", event, chunk, profile)
            }
            "jdk.GCPhasePause" => self.add_collection("GC pause", event, chunk, profile),
            "jdk.ActiveSetting" => self.add_setting(event, chunk),
            "jdk.DataLoss" => {
                self.lost_bytes = self.lost_bytes.saturating_add_signed(event.number("amount")?);
                Ok(())
            }
            _ => self.add_sample(name, event, known, profile),
        })
    }

    fn add_sample(
        &mut self,
        name: &str,
        event: Value,
        known: &mut Known,
        profile: &mut Profile,
    ) -> Result<()> {
        let Some((kind, weight, class)) = sampled(name) else { return Ok(()) };
        let (header, quantity) = (known.chunk.header, METRICS[kind as usize].1);
        let mut weight = weight.map_or(Ok(1), |field| event.number(field))?;
        // async-profiler leaves it out where it samples allocations by other means.
        if kind == Kind::Tlab && weight == 0 {
            weight = event.number("allocationSize")?;
        }
        let weight = limits::checked_weight(match quantity {
            Some(Quantity::Nanoseconds) => header.nanoseconds(weight).round(),
            _ => weight as f64,
        })?;
        // async-profiler knows the tiers of frames only where a timer struck.
        let (trace, with_tiers) = (event.get("stackTrace")?, quantity.is_none());
        let trace = known.stacks.trace(trace, with_tiers, &mut self.allowance, profile)?;
        let labels = match class {
            Some(field) => known.labels("class", event.get(field)?, profile)?,
            None => known.labels("state", event.get("state")?, profile)?,
        };
        let sums = &mut self.weights[kind as usize];
        *sums = (sums.0 + weight, sums.1 + if trace.is_truncated { weight } else { 0.0 });
        let samples = self.thread(event, known)?.samples_mut(MetricId::new(kind as usize));
        samples.push(trace.stack, Some(header.time(event.number("startTime")?)?), weight);
        samples.label_last(labels);
        Ok(())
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

    /// Of all settings, only the time between samples is read: `20 ms`.
    fn add_setting(&mut self, event: Value, chunk: &Chunk) -> Result<()> {
        let subject = sampled(chunk.types.name(event.number("id")? as u64));
        if let Some((kind, None, None)) = subject
            && ["period", "throttle"].contains(&&*event.text("name")?)
        {
            let value = event.text("value")?;
            let units = [("ns", 1e-6), ("us", 1e-3), ("ms", 1.0), ("s", 1e3)];
            let interval = units.iter().find_map(|(unit, millis)| {
                Time::from_millis(value.strip_suffix(unit)?.trim().parse::<f64>().ok()? * millis)
            });
            self.metrics[kind as usize].interval = interval.filter(|&it| it > Time::ZERO);
        }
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
