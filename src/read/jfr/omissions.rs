//! What a recorder leaves out by design, and the warnings about it.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::kinds::Kind;
use crate::profile::{
    Diagnostic, DiagnosticKind, FunctionId, Metric, Phrase, Profile, Time, Value, phrase,
};

/// Native work below this share of all work changes no conclusion.
const NOTABLE_SHARE: f64 = 0.05;
/// Every JVM loads libraries and inflates classes as it starts, which gives a few native samples.
const FEWEST_NATIVE_SAMPLES: usize = 5;

#[derive(Default)]
pub struct Omissions {
    /// How often a thread was found working in each native method.
    pub native_work: BTreeMap<FunctionId, usize>,
    /// The threads that were found waiting in a native method.
    pub native_waiters: FxHashSet<u64>,
    /// The JDK took execution samples while its samples of native code were switched off.
    pub lacks_native_samples: bool,
    /// For each kind of wait, the length below which waits may be missing.
    pub thresholds: [Option<Time>; Kind::COUNT],
}

impl Omissions {
    /// `metrics` are in the order of `Kind`.
    pub fn warnings(
        &self,
        execution_samples: u64,
        metrics: &[Metric],
        profile: &Profile,
    ) -> Vec<Diagnostic> {
        let waits = self.thresholds.iter().map(|threshold| threshold.map(short_waits)).enumerate();
        let native = self.native_time(execution_samples, metrics, profile);
        let all = waits.chain([(Kind::Execution as usize, native)]);
        all.filter_map(|(kind, warning)| {
            Some(Diagnostic { metric: Some(metrics[kind].name.clone()), ..warning? })
        })
        .collect()
    }

    pub fn note(&self) -> Option<Phrase> {
        self.lacks_native_samples.then(|| {
            "Execution samples leave out native code, and jdk.NativeMethodSample was switched off."
                .into()
        })
    }

    fn native_time(
        &self,
        execution_samples: u64,
        metrics: &[Metric],
        profile: &Profile,
    ) -> Option<Diagnostic> {
        let [in_java, in_native] = [Kind::Execution, Kind::Native].map(|it| &metrics[it as usize]);
        // With `--jfrsync`, the execution samples are async-profiler's, which have native code.
        if !in_java.skips_threads {
            return None;
        }
        let samples: usize = self.native_work.values().sum();
        let periods = in_native.interval.zip(in_java.interval);
        // The JDK samples one native thread a period, so threads that wait take turns with it.
        let turns = (self.native_waiters.len() + 1) as f64;
        let weight = samples as f64 * turns * periods.map_or(1.0, |(a, b)| a.0 as f64 / b.0 as f64);
        let share = weight / (weight + execution_samples as f64);
        if samples < FEWEST_NATIVE_SAMPLES || share < NOTABLE_SHARE {
            return None;
        }
        let (&method, _) = self.native_work.iter().max_by_key(|&(_, count)| count)?;
        let problem = phrase!(
            "This report leaves out work in native code, where the JDK takes no execution samples. \
             Its separate, sparser sampler found threads working there {} times, most often in {}.",
            samples,
            Value::name(profile.function_name(method))
        );
        let warning = Diagnostic::new(DiagnosticKind::Recording, problem);
        Some(warning.with_remedy("See that work with --event native-samples."))
    }
}

fn short_waits(threshold: Time) -> Diagnostic {
    let problem = phrase!(
        "The recorder was set to pass over waits of less than {}, so threads may have waited far \
         longer than this report shows.",
        Value::Duration(threshold.millis())
    );
    Diagnostic::new(DiagnosticKind::Recording, problem).with_remedy(
        "Record with locking-threshold=0ms in -XX:StartFlightRecording, or with async-profiler's \
         --lock 0.",
    )
}
