//! Reads profiles of any format into one `Profile`, checking every cross-reference on the way.

mod allowance;
mod chrome;
mod column;
mod detect;
mod events;
mod fault;
mod firefox;
mod folded;
mod image;
mod input;
mod json;
mod labels;
mod limits;
mod lines;
mod perf;
mod pprof;
mod speedscope;
mod units;
mod v8_log;

use std::io::Read;
use std::path::Path;

use self::fault::{Result, bail};
use self::input::Input;
use crate::profile::{Profile, Recording, Thread, Time};
use crate::{Error, Options, Progress};

/// What a format's reader works on. It adds to the profile and returns the `Recording`.
struct Job<'a> {
    input: &'a Input<'a>,
    profile: &'a mut Profile,
    path: &'a Path,
    options: &'a Options,
}

pub fn read(options: &Options) -> std::result::Result<Profile, Error> {
    let mut profile = Profile::default();
    for (index, path) in options.profiles.iter().enumerate() {
        let add = |profile: &mut Profile| {
            let recording = read_file(path, options, profile)?;
            if index == 0 {
                profile.recording = recording;
                return Ok(());
            }
            merge(&mut profile.recording, recording)
        };
        add(&mut profile).map_err(|fault| Error::input(path, fault))?;
    }
    if profile.recording.timeless.is_some() {
        for thread in profile.threads.values_mut() {
            thread.samples.times = Vec::new();
            thread.deopts.clear();
        }
    }
    Ok(profile)
}

/// A whole text file, however it was saved.
pub fn read_text(path: &Path) -> std::result::Result<String, Error> {
    let read = || -> Result<String> {
        let mut bytes = Vec::new();
        Input::open(path, &|_| ())?.text()?.read_to_end(&mut bytes)?;
        Ok(crate::text::decode_name(&bytes).into_owned())
    };
    read().map_err(|fault| Error::input(path, fault))
}

fn read_file(path: &Path, options: &Options, profile: &mut Profile) -> Result<Recording> {
    let progress = |share| options.report_progress(Progress::Reading(share));
    let input = Input::open(path, &progress)?;
    let first_thread = profile.threads.len();
    let recording = detect::read(Job { input: &input, profile, path, options })?;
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
    threads.iter_mut().for_each(|thread| thread.samples.sort());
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
    for thread in threads {
        let deopts = thread.deopts.iter_mut().map(|deopt| &mut deopt.time);
        thread.samples.times.iter_mut().chain(deopts).for_each(|time| *time = *time - first);
    }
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
        if all.unit == Default::default() {
            all.warnings.push(
                "The merged profiles were sampled at different intervals, so their samples do not \
                 all stand for the same time."
                    .to_owned(),
            );
        }
    }
    if !all.format.split("; ").any(|format| format == next.format) {
        all.format = format!("{}; {}", all.format, next.format);
    }
    all.product = all.product.take().or(next.product);
    all.platform = all.platform.take().or(next.platform);
    all.timeless = all.timeless.take().or(next.timeless);
    all.has_inlined_lines |= next.has_inlined_lines;
    all.is_unwound &= next.is_unwound;
    add_new(&mut all.remarks, next.remarks);
    add_new(&mut all.warnings, next.warnings);
    Ok(())
}

/// Shards of one run tend to say the same things.
fn add_new(known: &mut Vec<String>, sentences: Vec<String>) {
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
    fn merging_keeps_each_remark_once() {
        let saying = |remarks: [&str; 2]| Recording {
            remarks: remarks.map(str::to_owned).into(),
            ..Recording::default()
        };
        let mut all = saying(["a", "b"]);
        merge(&mut all, saying(["b", "c"])).unwrap();
        assert_eq!(all.remarks, ["a", "b", "c"]);
    }
}
