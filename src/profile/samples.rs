//! Threads, their samples, and the events that a JIT logged beside them.

use std::collections::BTreeMap;

use super::{FunctionId, LabelSetId, MetricId, Position, StackId, StringId, Time, Times};

#[derive(Default)]
pub struct Thread {
    pub name: String,
    pub process: String,
    pub pid: String,
    pub tid: String,
    /// Those of the main metric.
    pub samples: Samples,
    /// Events strike at moments of their own, so each further metric has its own rows.
    pub other_samples: BTreeMap<MetricId, Samples>,
    pub deopts: Vec<Deopt>,
}

impl Thread {
    pub fn samples_of(&self, metric: MetricId) -> &Samples {
        static NONE: std::sync::LazyLock<Samples> = std::sync::LazyLock::new(Samples::default);
        if metric == MetricId::main() {
            return &self.samples;
        }
        self.other_samples.get(&metric).unwrap_or(&NONE)
    }

    pub fn samples_mut(&mut self, metric: MetricId) -> &mut Samples {
        if metric == MetricId::main() {
            return &mut self.samples;
        }
        self.other_samples.entry(metric).or_default()
    }

    pub fn all_samples(&self) -> impl Iterator<Item = &Samples> + Clone {
        [&self.samples].into_iter().chain(self.other_samples.values())
    }

    pub fn all_samples_mut(&mut self) -> impl Iterator<Item = (MetricId, &mut Samples)> {
        let others = self.other_samples.iter_mut().map(|(&metric, samples)| (metric, samples));
        [(MetricId::main(), &mut self.samples)].into_iter().chain(others)
    }

    /// The stacks of the samples of all metrics.
    pub fn stacks_mut(&mut self) -> impl Iterator<Item = &mut Option<StackId>> {
        self.all_samples_mut().flat_map(|(_, samples)| &mut samples.stacks)
    }

    /// `GeckoMain (Isolated Web Content)`
    pub fn label(&self) -> String {
        let name = if self.name.is_empty() { "(unnamed)" } else { &self.name };
        if self.process.is_empty() || self.process == name {
            name.to_owned()
        } else {
            format!("{name} ({})", self.process)
        }
    }
}

/// Parallel columns. An empty column stands for its default.
#[derive(Default)]
pub struct Samples {
    pub stacks: Vec<Option<StackId>>,
    /// Empty if the format records no time.
    pub times: Times,
    /// Empty if every sample weighs 1.
    pub weights: Vec<f64>,
    /// CPU used since the previous sample, in the unit of its metric; NaN where it is unknown.
    pub cpu: Vec<f64>,
    /// Ends after the last sample that has any.
    pub labels: Vec<Option<LabelSetId>>,
}

impl Samples {
    pub fn len(&self) -> usize {
        self.stacks.len()
    }

    pub fn weight(&self, index: usize) -> f64 {
        self.weights.get(index).copied().unwrap_or(1.0)
    }

    pub fn push(&mut self, stack: Option<StackId>, time: Option<Time>, weight: f64) {
        if weight != 1.0 || !self.weights.is_empty() {
            self.weights.resize(self.stacks.len(), 1.0);
            self.weights.push(weight);
        }
        self.stacks.push(stack);
        self.times.extend(time);
    }

    pub fn label_last(&mut self, labels: Option<LabelSetId>) {
        if labels.is_some() {
            self.labels.resize(self.len() - 1, None);
            self.labels.push(labels);
        }
    }

    /// Puts the samples in order of time; those at one time keep their order.
    pub fn sort(&mut self) {
        fn permute<T: Copy>(column: &mut Vec<T>, order: &[usize]) {
            if !column.is_empty() {
                *column = order.iter().map(|&index| column[index]).collect();
            }
        }
        if self.times.iter().is_sorted() {
            return;
        }
        let (mut order, times) = (Vec::from_iter(0..self.len()), Vec::from_iter(self.times.iter()));
        order.sort_by_key(|&index| times[index]);
        permute(&mut self.stacks, &order);
        self.times = order.iter().map(|&index| times[index]).collect();
        permute(&mut self.weights, &order);
        permute(&mut self.cpu, &order);
        if !self.labels.is_empty() {
            self.labels.resize(order.len(), None);
            permute(&mut self.labels, &order);
        }
    }
}

/// A moment at which a function left optimised code, or a JIT gave up on a part of it.
#[derive(Clone, Copy)]
pub struct Deopt {
    pub time: Time,
    pub kind: DeoptKind,
    pub subject: DeoptSubject,
    /// Where in the function it happened.
    pub position: Position,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DeoptKind {
    /// Execution left the optimised code, for the engine's reason.
    Bailout(StringId),
    /// The optimised code was thrown away.
    Invalidation,
    /// Likewise, because something that it relied on was changed elsewhere.
    DependencyChange(StringId),
    /// A bailout of a function that was inlined at this position, which has an event of its own.
    InlinedBailout { reason: StringId, callee: FunctionId },
    /// An inline cache of this kind met more shapes than it holds.
    Megamorphic(StringId),
}

#[derive(Clone, Copy)]
pub enum DeoptSubject {
    Function(FunctionId),
    /// Firefox names only the place at which the function is defined.
    DefinedAt {
        url: StringId,
        line: u32,
        column: Option<u32>,
    },
}
