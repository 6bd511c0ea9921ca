//! What makes a recording's weights less than right, and the warnings about it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::kinds::Kind;
use crate::profile::{
    Diagnostic, DiagnosticKind, Metric, NOTABLE_SHARE_OF_STACKS, Time, Value, phrase,
};

/// The JVM always loses a few samples of CPU time: those that strike in its own code.
const NOTABLE_SHARE: f64 = 0.1;

#[derive(Default)]
pub struct Doubts {
    /// For each kind.
    pub tallies: [Tally; Kind::COUNT],
    pub lost_bytes: u64,
    pub lost_cpu_samples: u64,
    /// Java's ids of the threads that started during the recording.
    pub new_threads: FxHashSet<i64>,
    /// The time and the weight of each thread's first sample of allocations, by Java's id.
    first_allocations: FxHashMap<i64, (Time, f64)>,
}

#[derive(Default)]
pub struct Tally {
    pub events: u64,
    weight: f64,
    /// The weight of the stacks that are cut off.
    truncated: f64,
}

impl Tally {
    pub fn add(&mut self, weight: f64, is_truncated: bool) {
        self.events += 1;
        self.weight += weight;
        self.truncated += if is_truncated { weight } else { 0.0 };
    }
}

impl Doubts {
    pub fn see_allocation(&mut self, thread: i64, time: Time, weight: f64) {
        let first = self.first_allocations.entry(thread).or_insert((time, weight));
        if time < first.0 {
            *first = (time, weight);
        }
    }

    /// `metrics` are in the order of `Kind`.
    pub fn warnings(&self, metrics: &[Metric]) -> Vec<Diagnostic> {
        let truncated = self.tallies.iter().map(truncated_stacks).enumerate();
        let others = [
            (Kind::CpuTime as usize, self.lost_cpu_time()),
            (Kind::Allocated as usize, self.earlier_allocations()),
        ];
        let of_one_metric = truncated.chain(others).filter_map(|(kind, warning)| {
            Some(Diagnostic { metric: Some(metrics[kind].name.clone()), ..warning? })
        });
        of_one_metric.chain(self.lost_events()).collect()
    }

    fn lost_cpu_time(&self) -> Option<Diagnostic> {
        let lost = self.lost_cpu_samples as f64;
        let share = lost / (lost + self.tallies[Kind::CpuTime as usize].events as f64);
        (share > NOTABLE_SHARE).then(|| {
            let problem = phrase!(
                "The recorder lost {} of the samples of CPU time, which struck in the JVM's own \
                 code or came too fast.",
                Value::Share(share)
            );
            Diagnostic::new(DiagnosticKind::Recording, problem).with_share(share)
        })
    }

    /// A sample weighs what its thread has allocated since its last one, or else since it started.
    fn earlier_allocations(&self) -> Option<Diagnostic> {
        let old = self.first_allocations.iter().filter(|(id, _)| !self.new_threads.contains(id));
        let bytes: f64 = old.map(|(_, &(_, weight))| weight).sum();
        let share = bytes / self.tallies[Kind::Allocated as usize].weight;
        (share > NOTABLE_SHARE).then(|| {
            let problem = phrase!(
                "{} of the bytes are in the first samples of threads that ran before the recording \
                 began. The JVM adds to those what the threads had allocated until then.",
                Value::Share(share)
            );
            let warning = Diagnostic::new(DiagnosticKind::Recording, problem).with_share(share);
            warning.with_remedy("Leave out the start with --range.")
        })
    }

    fn lost_events(&self) -> Option<Diagnostic> {
        (self.lost_bytes > 0).then(|| {
            let problem = phrase!(
                "The recorder lost {} of events, so busy periods may weigh too little.",
                Value::Counted(self.lost_bytes as usize, "byte")
            );
            let remedy = "Record with a larger -XX:FlightRecorderOptions:memorysize.";
            Diagnostic::new(DiagnosticKind::Recording, problem).with_remedy(remedy)
        })
    }
}

fn truncated_stacks(tally: &Tally) -> Option<Diagnostic> {
    let share = tally.truncated / tally.weight;
    (share > NOTABLE_SHARE_OF_STACKS).then(|| {
        let problem = phrase!(
            "{} of the stacks are cut off, so outer methods have too little total weight.",
            Value::Share(share)
        );
        let remedy = "Record with -XX:FlightRecorderOptions:stackdepth=2048.";
        Diagnostic::new(DiagnosticKind::Stacks, problem).with_remedy(remedy).with_share(share)
    })
}
