//! The stacks that tracers print when they end: a frame on each line, innermost first, and a count.

pub mod blocks;
pub mod bpftrace;
mod frames;

use indexmap::IndexMap;

use self::frames::Frames;
use super::allowance::Allowance;
use super::fault::{Result, bail};
use super::skipped::Skipped;
use super::{limits, metrics};
use crate::profile::{
    Diagnostic, DiagnosticKind, FrameId, FunctionKind, Id, Metric, MetricId, Profile, Recording,
    Thread, Value, phrase,
};

/// One stack with its count.
#[derive(Default)]
struct Entry {
    /// Innermost first.
    frames: Vec<FrameId>,
    /// Its name and id.
    thread: Option<(String, String)>,
    /// What else the script counted by.
    keys: Vec<String>,
    /// The place of its metric among those that `finish` gets.
    metric: usize,
    weight: f64,
}

/// The entries of one file.
struct Entries<'a> {
    profile: &'a mut Profile,
    frames: Frames,
    allowance: Allowance,
    threads: IndexMap<Option<(String, String)>, Thread>,
    skipped: Skipped,
    read: usize,
    /// In the first metric, the weight of all entries and of those in which no frame has a name.
    weight: f64,
    unnamed: f64,
}

impl<'a> Entries<'a> {
    fn new(size: u64, profile: &'a mut Profile) -> Self {
        let (frames, threads, read, weight, unnamed) = Default::default();
        let (allowance, skipped) = (Allowance::new(size, profile), Skipped::new("stack"));
        Self { profile, frames, allowance, threads, skipped, read, weight, unnamed }
    }

    fn frame(&mut self, line: &str, is_kernel: bool) -> Result<FrameId> {
        limits::check_name(line.as_bytes())?;
        Ok(self.frames.of(line, is_kernel, self.profile))
    }

    fn add(&mut self, Entry { frames, thread, keys, metric, weight }: Entry) -> Result<()> {
        let profile = &mut *self.profile;
        limits::check_depth(frames.len())?;
        let is_unnamed = |&frame: &FrameId| {
            profile.functions[profile.frames[frame].function].kind == FunctionKind::Unnamed
        };
        if metric == 0 && !frames.is_empty() {
            self.weight += weight.abs();
            self.unnamed += if frames.iter().all(is_unnamed) { weight.abs() } else { 0.0 };
        }
        self.read += 1;
        let stack = profile.stacks.extend(None, frames.iter().rev().copied());
        self.allowance.spend(frames.len(), profile)?;
        let label = (!keys.is_empty()).then(|| profile.label("key", &keys.join(", ")));
        let samples = self.threads.entry(thread).or_default().samples_mut(MetricId::new(metric));
        samples.push(stack, None, limits::checked_weight(weight)?);
        samples.label_last(profile.add_labels(Vec::from_iter(label)));
        Ok(())
    }

    fn skip_unended(&mut self, line: u64) {
        self.skipped.add(|| phrase!("the one at line {} has no count", line));
    }

    fn finish(self, format: &str, mut all: Vec<Metric>) -> Result<Recording> {
        let mut recording = Recording {
            format: format.to_owned(),
            merges_threads: self.threads.keys().all(Option::is_none),
            diagnostics: Vec::from_iter(self.skipped.finish(self.read)?),
            ..Recording::default()
        };
        if self.read == 0 {
            bail!("this is the output of {format}, but it has no stacks with counts");
        }
        if self.unnamed * 2.0 > self.weight {
            let problem = phrase!(
                "The stacks of {} of the weight have only addresses, and the text does not say where \
                 libraries lay.",
                Value::Share(self.unnamed / self.weight)
            );
            let remedy = "A tracer names addresses as it prints them, so have it print while the program still runs.";
            recording
                .diagnostics
                .push(Diagnostic::new(DiagnosticKind::Recording, problem).with_remedy(remedy));
        }
        let mut threads = Vec::from_iter(self.threads.into_iter().map(|(key, thread)| {
            let (name, tid) = key.unwrap_or(("All threads".to_owned(), String::new()));
            Thread { name, tid, ..thread }
        }));
        for metric in &mut all {
            metric.timeless =
                Some("the tracer added up its stacks and recorded no times".to_owned());
        }
        metrics::declare(all, 0, &mut threads, &mut recording);
        threads.into_iter().for_each(|thread| _ = self.profile.threads.push(thread));
        Ok(recording)
    }
}
