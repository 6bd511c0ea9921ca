//! Reads profiles of any format into one `Profile`, checking every cross-reference on the way.

mod allowance;
mod chrome;
mod column;
mod detect;
mod events;
mod fault;
mod firefox;
mod folded;
mod input;
mod json;
mod labels;
mod limits;
mod lines;
mod perf;
mod pprof;
mod skipped;
mod speedscope;
mod units;
mod v8_log;

use std::io::Read;
use std::path::Path;

use rayon::prelude::*;

use self::detect::Detected;
use self::fault::{Result, bail};
use self::input::Input;
use crate::binary::Images;
use crate::error::Error;
use crate::options::{InputOptions, Progress};
use crate::profile::{Diagnostic, DiagnosticKind, Profile, Recording, StackWalk, Thread, Time};

/// What a format's reader works on. It adds to the profile and returns the `Recording`.
struct Job<'a> {
    input: &'a Input<'a>,
    profile: &'a mut Profile,
    path: &'a Path,
    options: &'a InputOptions,
    /// For formats whose addresses mean nothing without the binaries' layout or unwind tables.
    finder: &'a dyn Images,
}

/// What `--baseline` can name.
pub enum Earlier {
    Profile(Box<Profile>),
    Summary(String),
}

pub fn read(options: &InputOptions, finder: &dyn Images) -> std::result::Result<Profile, Error> {
    let progress = |share| options.report_progress(Progress::Reading(share));
    let mut profile = Profile::default();
    for (index, path) in options.profiles.iter().enumerate() {
        let add = |profile: &mut Profile| {
            let input = &Input::open(path, &progress)?;
            let recording =
                read_file(detect::detect(input)?, Job { input, profile, path, options, finder })?;
            if index == 0 {
                profile.recording = recording;
                return Ok(());
            }
            merge(&mut profile.recording, recording)
        };
        add(&mut profile).map_err(|fault| Error::input(path, fault))?;
    }
    Ok(finish(profile))
}

pub fn read_earlier(
    path: &Path,
    options: &InputOptions,
    finder: &dyn Images,
) -> std::result::Result<Earlier, Error> {
    let progress = |share| options.report_progress(Progress::Reading(share));
    let read = || {
        let input = &Input::open(path, &progress)?;
        let (detected, mut profile) = (detect::detect(input)?, Profile::default());
        if detected.is_summary() {
            return whole_text(input).map(Earlier::Summary);
        }
        profile.recording =
            read_file(detected, Job { input, profile: &mut profile, path, options, finder })?;
        Ok(Earlier::Profile(Box::new(finish(profile))))
    };
    read().map_err(|fault| Error::input(path, fault))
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

/// Either all samples have times, or none.
fn finish(mut profile: Profile) -> Profile {
    let lacks_times = |thread: &Thread| thread.samples.times.len() < thread.samples.len();
    if profile.threads.values().iter().any(lacks_times) {
        profile.recording.timeless.get_or_insert_with(|| "its format records none".to_owned());
    }
    if profile.recording.timeless.is_some() {
        for thread in profile.threads.values_mut() {
            thread.samples.times = Vec::new();
            thread.deopts.clear();
        }
    }
    profile
}

fn read_file(detected: Detected, job: Job) -> Result<Recording> {
    let Job { profile, .. } = job;
    let first_thread = profile.threads.len();
    let recording = detected.read(Job { profile, ..job })?;
    start_at_zero(&mut profile.threads.values_mut()[first_thread..])?;
    if profile.threads.values().iter().map(|thread| thread.samples.len()).sum::<usize>()
        > limits::ROWS
    {
        bail!("it passes the limit on samples ({})", limits::ROWS);
    }
    Ok(recording)
}

/// Sorts one file's samples and makes their times count from the first.
fn start_at_zero(threads: &mut [Thread]) -> Result<()> {
    threads.par_iter_mut().for_each(|thread| thread.samples.sort());
    let first = threads.iter().filter_map(|thread| thread.samples.times.first()).min();
    let last = threads.iter().filter_map(|thread| thread.samples.times.last()).max();
    let (&first, &last) = (first.unwrap_or(&Time::ZERO), last.unwrap_or(&Time::ZERO));
    if last - first > limits::TIME_SPAN {
        bail!(
            "its samples lie at {} ms and at {} ms, which passes the limit on the time span (one year)",
            first.millis(),
            last.millis()
        );
    }
    threads.par_iter_mut().for_each(|thread| {
        let deopts = thread.deopts.iter_mut().map(|deopt| &mut deopt.time);
        thread.samples.times.iter_mut().chain(deopts).for_each(|time| *time = *time - first);
    });
    Ok(())
}

fn merge(all: &mut Recording, next: Recording) -> Result<()> {
    if next.unit != all.unit {
        bail!(
            "it is weighed in {}, but the profile before it in {}, so they cannot be merged",
            units::spelled_out(&next.unit),
            units::spelled_out(&all.unit)
        );
    }
    if all.cpu_unit != next.cpu_unit {
        all.cpu_unit = None;
    }
    if all.interval != next.interval {
        all.interval = None;
        if all.unit.counts_samples() {
            let problem = "The merged profiles were sampled at different intervals, so their \
                           samples do not all stand for the same time.";
            let diagnostic = Diagnostic::new(DiagnosticKind::Recording, problem);
            add_new(&mut all.diagnostics, vec![diagnostic]);
        }
    }
    if !all.format.split("; ").any(|format| format == next.format) {
        all.format = format!("{}; {}", all.format, next.format);
    }
    all.duration = all.duration.zip(next.duration).map(|(so_far, more)| so_far + more);
    all.counting = all.counting.merged(next.counting);
    all.merges_threads |= next.merges_threads;
    all.frame_filters.extend(next.frame_filters);
    all.product = all.product.take().or(next.product);
    all.platform = all.platform.take().or(next.platform);
    all.timeless = all.timeless.take().or(next.timeless);
    all.has_inlined_lines |= next.has_inlined_lines;
    all.splits_samples |= next.splits_samples;
    all.native_code_has_no_callers |= next.native_code_has_no_callers;
    all.product_is_engine &= next.product_is_engine;
    if all.stack_walk != next.stack_walk {
        all.stack_walk = StackWalk::Unknown;
    }
    all.is_unwound &= next.is_unwound;
    add_new(&mut all.notes, next.notes);
    add_new(&mut all.diagnostics, next.diagnostics);
    Ok(())
}

/// Shards of one run tend to say the same things.
fn add_new<T: PartialEq>(known: &mut Vec<T>, sentences: Vec<T>) {
    for sentence in sentences {
        if !known.contains(&sentence) {
            known.push(sentence);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merging_keeps_each_note_once() {
        let saying = |notes: [&'static str; 2]| Recording {
            notes: notes.map(Into::into).into(),
            ..Recording::default()
        };
        let mut all = saying(["a", "b"]);
        merge(&mut all, saying(["b", "c"])).unwrap();
        assert_eq!(all.notes, ["a", "b", "c"].map(Into::into));
    }
}
