//! Numbers a file's metrics, and matches them with those of the files before it.

use std::mem::take;

use rustc_hash::FxHashMap;

use super::fault::{Result, bail};
use super::units::spelled_out;
use crate::profile::{
    Diagnostic, DiagnosticKind, Id, Metric, MetricId, Recording, Samples, Thread,
};

/// For a reader whose threads know the metrics by their place in `metrics`.
pub fn declare(
    mut metrics: Vec<Metric>,
    main: usize,
    threads: &mut [Thread],
    recording: &mut Recording,
) {
    recording.metric = metrics.remove(main);
    recording.other_metrics = metrics;
    renumber(threads, |old| match old.index() {
        index if index == main => MetricId::main(),
        index => MetricId::new(index + usize::from(index < main)),
    });
}

/// The place of the first of so many metrics that has samples.
pub fn first_sampled(metrics: usize, threads: &[Thread]) -> Option<usize> {
    (0..metrics).find(|&it| threads.iter().any(|on| on.samples_of(MetricId::new(it)).len() > 0))
}

fn renumber(threads: &mut [Thread], new_id: impl Fn(MetricId) -> MetricId) {
    for thread in threads {
        let tables = thread.all_samples_mut().map(|(id, samples)| (id, take(samples)));
        let tables: Vec<(_, Samples)> = tables.filter(|(_, it)| it.len() > 0).collect();
        thread.other_samples.clear();
        tables.into_iter().for_each(|(id, samples)| *thread.samples_mut(new_id(id)) = samples);
    }
}

/// Gives each metric a name of its own.
pub fn name(recording: &mut Recording) {
    let mut seen = FxHashMap::default();
    for Metric { name, unit, .. } in recording.metrics_mut() {
        if name.is_empty() {
            name.clone_from(&unit.name);
        }
        let count = *seen.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        if count > 1 {
            *name += &format!(" ({count})");
        }
    }
}

/// Either all samples of a metric have times, or none.
pub fn settle_times(recording: &mut Recording, threads: &mut [Thread]) {
    let mut metrics = Vec::from_iter(recording.metrics_mut());
    for (id, samples) in threads.iter_mut().flat_map(Thread::all_samples_mut) {
        if samples.times.len() < samples.len() {
            metrics[id.index()].timeless.get_or_insert_with(|| "its format records none".into());
        }
    }
    for (id, samples) in threads.iter_mut().flat_map(Thread::all_samples_mut) {
        if metrics[id.index()].timeless.is_some() {
            samples.times = <_>::default();
        }
    }
}

/// `threads` are those of `next`.
pub fn merge(all: &mut Recording, next: &Recording, threads: &mut [Thread]) -> Result<()> {
    let path = &next.path;
    let mut partners = Vec::from_iter(next.metrics().map(|(_, it)| partner(it, next, all)));
    let mut taken = std::collections::BTreeSet::new();
    partners.iter_mut().for_each(|partner| _ = partner.take_if(|id| !taken.insert(*id)));
    if partners[0] != Some(MetricId::main()) {
        let [own, earlier] = [next, all].map(|it| &it.metric);
        let [own, earlier] = match own.unit == earlier.unit {
            true => [own, earlier].map(|it| it.name.clone()),
            false => [own, earlier].map(|it| spelled_out(&it.unit)),
        };
        let cause = format!(
            "it is weighed in {own}, but the profile before it in {earlier}, so they cannot be merged"
        );
        if partners.iter().flatten().all(|&id| all[id].missing_from.is_some()) {
            bail!("{cause}");
        }
        all.main_metrics_differ.get_or_insert((path.to_owned(), cause));
    }
    let mut intervals_differ = false;
    for (id, known) in (0..).map(MetricId::new).zip(all.metrics_mut()) {
        let Some(place) = partners.iter().position(|&partner| partner == Some(id)) else {
            known.missing_from.get_or_insert_with(|| path.to_owned());
            continue;
        };
        let more = &next[MetricId::new(place)];
        if known.interval != more.interval {
            known.interval = None;
            intervals_differ |= id == MetricId::main() && known.unit.counts_samples();
        }
        known.counting = known.counting.merged(more.counting);
        known.repeats_another &= more.repeats_another;
        known.is_exact &= more.is_exact;
        known.skips_threads |= more.skips_threads;
        known.timeless = known.timeless.take().or(more.timeless.clone());
    }
    for ((_, metric), partner) in next.metrics().zip(&mut partners).filter(|it| it.1.is_none()) {
        all.other_metrics.push(Metric { missing_from: Some(all.path.clone()), ..metric.clone() });
        *partner = Some(MetricId::new(all.other_metrics.len()));
    }
    renumber(threads, |id| partners[id.index()].unwrap_or(id));
    if intervals_differ {
        let problem = "The merged profiles were sampled at different intervals, so their samples \
                       do not all stand for the same time.";
        let diagnostic = Diagnostic::new(DiagnosticKind::Recording, problem);
        super::merging::add_new(&mut all.diagnostics, vec![diagnostic]);
    }
    Ok(())
}

/// The same metric in another file: by name, or else by a unit that leaves no doubt, as that of
/// `cycles:u` and `cycles:P` does.
fn partner(metric: &Metric, own: &Recording, other: &Recording) -> Option<MetricId> {
    let alike = |recording: &Recording| -> Vec<MetricId> {
        let is_alike = |it: &Metric| it.unit == metric.unit && it.weights == metric.weights;
        recording.metrics().filter(|(_, it)| is_alike(it)).map(|(id, _)| id).collect()
    };
    let candidates = alike(other);
    match (&candidates[..], alike(own).len()) {
        (&[only], 1) => Some(only),
        _ => {
            let namesake = candidates.iter().find(|&&id| other[id].name == metric.name);
            // A format with one metric does not say which event its samples are of.
            let is_plain = |it: &Recording| it.metric.name == it.metric.unit.name;
            let are_main = std::ptr::eq(metric, &own.metric)
                && candidates.first() == Some(&MetricId::main())
                && (is_plain(own) || is_plain(other));
            namesake.copied().or(are_main.then(MetricId::main))
        }
    }
}
