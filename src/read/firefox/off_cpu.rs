//! `simpleperf record --trace-offcpu` takes one sample as a thread falls asleep, however long it then
//! sleeps. Its converter puts that sample's innermost frames into a category, and drops the length.

use crate::profile::{
    Diagnostic, DiagnosticKind, Id, Metric, MetricId, NOTABLE_SHARE_OF_STACKS, Profile, Recording,
    Samples, StackId, Unit, Value, phrase,
};

const CATEGORY: &str = "Off-CPU";
const METRIC: &str = "off-cpu-time";
/// The frame in the category is the scheduler's, which can have the tracepoint's frames below it.
const INNERMOST_FRAMES: usize = 4;

/// Adds the metric in which each such sample weighs the time until its thread's next.
pub fn add_sleeps(first_thread: usize, recording: &mut Recording, profile: &mut Profile) {
    let category = profile.categories.iter().find(|(_, it)| &profile.strings[it.name] == CATEGORY);
    let Some((category, _)) = category else { return };
    if !recording.metric.unit.counts_samples()
        || recording.metrics().any(|(_, it)| it.name == METRIC)
    {
        return;
    }
    let (stacks, frames) = (&profile.stacks, &profile.frames);
    let is_asleep = |leaf: Option<StackId>| {
        let ancestry = std::iter::successors(leaf, |&stack| stacks.parent(stack));
        ancestry
            .take(INNERMOST_FRAMES)
            .any(|stack| frames[stacks.key(stack)].category == Some(category))
    };
    let metric = MetricId::new(recording.metrics().count());
    let (mut asleep, mut all) = (0.0, 0.0);
    for thread in &mut profile.threads.values_mut()[first_thread..] {
        thread.samples.sort();
        let (samples, mut sleeps) = (&thread.samples, Samples::default());
        for (row, (time, next)) in
            samples.times.iter().zip(samples.times.iter().skip(1)).enumerate()
        {
            all += (next - time).millis();
            if is_asleep(samples.stacks[row]) {
                asleep += (next - time).millis();
                sleeps.push(samples.stacks[row], Some(time), (next - time).millis());
            }
        }
        if sleeps.len() > 0 {
            *thread.samples_mut(metric) = sleeps;
        }
    }
    recording.other_metrics.push(Metric::new(METRIC, Unit::milliseconds()));
    if asleep > all * NOTABLE_SHARE_OF_STACKS {
        let problem = phrase!(
            "Threads were off the CPU for {} of their time, but each sleep counts as only one sample here.",
            Value::Share(asleep / all)
        );
        let warning = Diagnostic::new(DiagnosticKind::Recording, problem).with_share(asleep / all);
        let warning =
            warning.with_remedy("Weigh the sleeps by their lengths with --event off-cpu-time.");
        recording
            .diagnostics
            .push(Diagnostic { metric: Some(recording.metric.unit.name.clone()), ..warning });
    }
}
