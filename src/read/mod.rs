//! Reads profiles of any format into one `Profile`, checking every cross-reference on the way.

mod aggregations;
mod allowance;
mod callgrind;
mod calls;
mod chrome;
mod column;
mod detect;
mod fault;
mod firefox;
mod folded;
mod foreign;
mod input;
mod jfr;
mod json;
mod labels;
mod limits;
mod lines;
mod markers;
mod merging;
mod metrics;
mod perf;
mod pprof;
mod skipped;
mod speedscope;
mod units;
mod v8_log;

use std::io::Read;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::detect::Detected;
use self::fault::{Result, bail};
use self::input::Input;
use crate::binary::Images;
use crate::error::Error;
use crate::options::{InputOptions, Progress};
use crate::profile::{DiagnosticKind, MarkerTrack, Profile, Recording, Thread, Time};

/// What a format's reader works on. It adds to the profile and returns the `Recording`.
struct Job<'a> {
    input: &'a Input<'a>,
    profile: &'a mut Profile,
    path: &'a Path,
    options: &'a InputOptions,
    /// For formats whose addresses mean nothing without the binaries' layout or unwind tables.
    finder: &'a dyn Images,
}

/// Any number of files as one profile.
#[derive(Default)]
pub struct Merged {
    pub profile: Profile,
    /// One for each file, in the order of their threads.
    pub parts: Vec<Part>,
}

/// What one file tells about its run.
pub struct Part {
    pub path: PathBuf,
    /// How many threads it has.
    pub threads: usize,
    pub interval: Option<Time>,
    /// In milliseconds since the Unix epoch.
    pub started: Option<f64>,
    /// On the recorder's own clock.
    pub first_sample: Option<Time>,
    pub elapsed: Option<Time>,
    pub is_damaged: bool,
}

impl Part {
    /// `sampled` is the time of the first and of the last sample.
    fn new(recording: &Recording, threads: usize, sampled: Option<[Time; 2]>) -> Self {
        /// A few bad lines in a long recording change no verdict.
        const NEGLIGIBLE: f64 = 0.001;
        let interval = recording.metric.interval;
        let sampled = sampled.filter(|_| recording.metric.timeless.is_none());
        let span = sampled.map(|[first, last]| last - first + interval.unwrap_or_default());
        let mut damage =
            recording.diagnostics.iter().filter(|it| it.kind == DiagnosticKind::Damage);
        Self {
            path: recording.path.clone(),
            threads,
            interval,
            started: recording.started.filter(|&it| crate::text::utc_date(it).is_some()),
            first_sample: sampled.map(|[first, _]| first),
            elapsed: recording.duration.or(span),
            is_damaged: damage.any(|it| it.share.is_none_or(|share| share > NEGLIGIBLE)),
        }
    }
}

pub fn read(options: &InputOptions, finder: &dyn Images) -> std::result::Result<Merged, Error> {
    read_all(options, finder, None)
}

/// What `--baseline` names: the profiles merged, and the text of each summary.
pub fn read_earlier(
    options: &InputOptions,
    finder: &dyn Images,
) -> std::result::Result<(Merged, Vec<(PathBuf, String)>), Error> {
    let mut summaries = Vec::new();
    Ok((read_all(options, finder, Some(&mut summaries))?, summaries))
}

/// A summary is an error unless there are `summaries` to add it to.
fn read_all(
    options: &InputOptions,
    finder: &dyn Images,
    mut summaries: Option<&mut Vec<(PathBuf, String)>>,
) -> std::result::Result<Merged, Error> {
    let progress = |share| options.report_progress(Progress::Reading(share));
    let Merged { mut profile, mut parts } = Merged::default();
    for path in &options.profiles {
        let mut add = |profile: &mut Profile| {
            let input = &Input::open(path, &progress)?;
            let (detected, first_thread) = (detect::detect(input, path)?, profile.threads.len());
            if let Some(summaries) = &mut summaries
                && detected.is_summary()
            {
                summaries.push((path.clone(), whole_text(input)?));
                return Ok(());
            }
            let (recording, sampled) =
                read_file(detected, Job { input, profile, path, options, finder })?;
            parts.push(Part::new(&recording, profile.threads.len() - first_thread, sampled));
            if parts.len() == 1 {
                profile.recording = recording;
                return Ok(());
            }
            let threads = profile.threads.values_mut().split_at_mut(first_thread);
            merging::add(&mut profile.recording, recording, threads.into())?;
            Result::Ok(())
        };
        add(&mut profile).map_err(|fault| Error::input(path, fault))?;
    }
    if parts.len() > 1 {
        merging::say_each_fault_once(&mut profile.recording.diagnostics);
    }
    Ok(Merged { profile: finish(profile), parts })
}

/// A whole text file, however it was saved.
pub fn read_text(path: &Path) -> std::result::Result<String, Error> {
    let text = Input::open(path, &|_| ()).and_then(|input| whole_text(&input));
    text.map_err(|fault| Error::input(path, fault))
}

fn whole_text(input: &Input) -> Result<String> {
    let mut bytes = Vec::new();
    input.text()?.read_to_end(&mut bytes)?;
    Ok(crate::text::decode_name(&bytes).into_owned())
}

fn finish(mut profile: Profile) -> Profile {
    metrics::settle_times(&mut profile.recording, profile.threads.values_mut());
    if profile.recording.metric.timeless.is_some() {
        profile.threads.values_mut().iter_mut().for_each(|thread| thread.deopts.clear());
        profile.markers.clear();
    }
    profile
}

fn read_file(detected: Detected, job: Job) -> Result<(Recording, Option<[Time; 2]>)> {
    let Job { profile, path, .. } = job;
    let (first_thread, first_track) = (profile.threads.len(), profile.markers.len());
    let mut recording = detected.read(Job { profile, ..job })?;
    recording.path = path.to_owned();
    let threads = &mut profile.threads.values_mut()[first_thread..];
    metrics::name(&mut recording);
    metrics::settle_times(&mut recording, threads);
    let sampled = start_at_zero(threads, &mut profile.markers[first_track..])?;
    let tables = profile.threads.values().iter().flat_map(Thread::all_samples);
    if tables.map(|samples| samples.len()).sum::<usize>() > limits::ROWS {
        bail!("it passes the limit on samples ({})", limits::ROWS);
    }
    Ok((recording, sampled))
}

/// Sorts one file's samples and makes their times count from the first, of whatever metric.
/// Returns the times that the first and the last had.
fn start_at_zero(threads: &mut [Thread], tracks: &mut [MarkerTrack]) -> Result<Option<[Time; 2]>> {
    threads.par_iter_mut().for_each(|it| it.all_samples_mut().for_each(|(_, table)| table.sort()));
    let tables = threads.iter().flat_map(Thread::all_samples);
    let first = tables.clone().filter_map(|samples| samples.times.first()).min();
    let last = tables.filter_map(|samples| samples.times.last()).max();
    let sampled = first.zip(last).map(Into::into);
    let (first, last) = (first.unwrap_or_default(), last.unwrap_or_default());
    if last - first > limits::TIME_SPAN {
        bail!(
            "its samples lie at {} ms and at {} ms, which passes the limit on the time span (one year)",
            first.millis(),
            last.millis()
        );
    }
    threads.par_iter_mut().for_each(|thread| {
        thread.deopts.iter_mut().for_each(|deopt| deopt.time = deopt.time - first);
        thread.all_samples_mut().for_each(|(_, samples)| samples.times.count_from(first));
    });
    tracks.par_iter_mut().for_each(|track| markers::start_at_zero(track, first, last));
    Ok(sampled)
}
