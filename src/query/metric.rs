//! `--event` and `--weight`: which metric a query counts.

use super::Query;
use crate::error::Error;
use crate::options::Weight;
use crate::profile::{Metric, MetricId, Profile, Table, ThreadId, Weights, event_name};
use crate::text::listed;

const MOST_NAMED: usize = 20;

#[derive(Clone, Default)]
pub enum MetricChoice {
    #[default]
    Main,
    /// It may leave out what follows a colon, such as the `:u` of `cycles:u`.
    Named(String),
    CpuTime,
    Known(MetricId),
}

impl MetricChoice {
    pub(super) fn new(event: Option<&str>, weight: Weight) -> Result<Self, Error> {
        match (event, weight) {
            (None, Weight::Recorded) => Ok(Self::Main),
            (Some(name), Weight::Recorded) => Ok(Self::Named(name.to_owned())),
            (None, Weight::CpuTime) => Ok(Self::CpuTime),
            (Some(_), Weight::CpuTime) => Err(Error::Unsatisfiable(
                "--event and --weight cpu-time each choose the metric. Give one of them".to_owned(),
            )),
        }
    }
}

/// The metrics that a query can count: all files have them, and they have samples.
pub fn offered_metrics(profile: &Profile) -> Vec<MetricId> {
    let whole = profile.recording.metrics().filter(|(_, it)| it.missing_from.is_none());
    whole.map(|(id, _)| id).filter(|&id| has_samples(profile, id, profile.threads.ids())).collect()
}

fn has_samples(
    profile: &Profile,
    metric: MetricId,
    threads: impl Iterator<Item = ThreadId>,
) -> bool {
    threads.map(|thread| profile.samples(thread, metric)).any(|samples| {
        match profile.recording[metric].weights {
            Weights::Recorded => samples.len() > 0,
            Weights::OnCpu | Weights::OffCpu => samples.cpu.iter().skip(1).any(|&used| used > 0.0),
        }
    })
}

impl Query {
    /// The same question about another metric.
    pub fn with_metric(&self, metric: MetricId) -> Self {
        Self { metric: MetricChoice::Known(metric), ..self.clone() }
    }

    pub(super) fn choose_metric(
        &self,
        profile: &Profile,
        threads: &Table<ThreadId, bool>,
    ) -> Result<MetricId, Error> {
        let recording = &profile.recording;
        let names = || {
            let names = offered_metrics(profile).into_iter().map(|id| &recording[id].name);
            let mut names = Vec::from_iter(names);
            names.sort_unstable();
            listed(&names, MOST_NAMED)
        };
        let id = match &self.metric {
            MetricChoice::Known(id) => return Ok(*id),
            MetricChoice::CpuTime => return cpu_time(profile, threads),
            MetricChoice::Main => match &recording.main_metrics_differ {
                None => MetricId::main(),
                Some((path, cause)) => {
                    let message = format!("{cause} without --event. The choices are {}", names());
                    return Err(Error::input(path, message));
                }
            },
            MetricChoice::Named(wanted) => find(profile, wanted).map_err(|cause| {
                Error::input(&recording.path, format!("{cause}. The choices are {}", names()))
            })?,
        };
        let Metric { name, missing_from, .. } = &recording[id];
        let refusal = |path, cause: String| {
            Err(Error::input(path, format!("{cause}. The choices for --event are {}", names())))
        };
        if let Some(path) = missing_from {
            return refusal(
                path,
                format!("it is not weighed in {name}, so the profiles cannot be merged"),
            );
        }
        // A heap in which everything was freed has nothing in use, but can still show what was allocated.
        if !has_samples(profile, id, threads.ids()) && !offered_metrics(profile).is_empty() {
            return refusal(&recording.path, format!("it has no weight in {name}"));
        }
        Ok(id)
    }
}

fn cpu_time(profile: &Profile, threads: &Table<ThreadId, bool>) -> Result<MetricId, Error> {
    let mut metrics = profile.recording.metrics();
    let found = metrics.find(|(_, it)| it.weights == Weights::OnCpu && it.missing_from.is_none());
    match found {
        Some((id, _)) if has_samples(profile, id, threads.ids().filter(|&it| threads[it])) => {
            Ok(id)
        }
        _ => Err(Error::Unsatisfiable(format!(
            "--weight cpu-time needs the CPU use of each sample, which this profile lacks. It can be weighed in {} only",
            profile.recording.metric.unit.name
        ))),
    }
}

fn find(profile: &Profile, wanted: &str) -> Result<MetricId, String> {
    let (recording, short) = (&profile.recording, event_name(wanted));
    let fitting = |fits: &dyn Fn(&str) -> bool| -> Vec<MetricId> {
        let is_named =
            |it: &Metric| fits(&it.name) || it.recorded_name.as_deref().is_some_and(fits);
        recording.metrics().filter(|(_, it)| is_named(it)).map(|(id, _)| id).collect()
    };
    if let [exact, ..] = fitting(&|name| name == wanted || name == short)[..] {
        return Ok(exact);
    }
    let is_near =
        |name: &str| name.strip_prefix(&short).is_some_and(|rest| rest.starts_with([':', '/']));
    match fitting(&is_near)[..] {
        [near] => Ok(near),
        [] => Err(format!("it has no samples of an event named `{wanted}`")),
        _ => Err(format!("`{wanted}` fits several of its events")),
    }
}
