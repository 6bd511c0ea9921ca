//! The Firefox Profiler's formats: processed, which samply writes too, and Gecko.

mod categories;
mod flags;
mod gecko;
mod gecko_shapes;
mod location;
mod marker_table;
mod markers;
mod meta;
mod metrics;
mod off_cpu;
mod processed;
mod processed_frames;
mod processed_shapes;
mod sidecar;
pub mod slabs;
mod stacks;
mod version;

use serde::Deserialize;
use serde::de::IgnoredAny;

pub use self::sidecar::is_sidecar;

use self::meta::Meta;
use self::version::Version;
use super::Job;
use super::fault::{Result, bail};
use super::input::Input;
use super::json::{self, Outline, Scanner};
use crate::profile::Recording;

pub fn recognises(outline: &Outline) -> bool {
    (outline.has("meta") && outline.has("threads"))
        || (outline.has("profile") && !outline.has("nodes"))
}

/// Whether the threads come next, and everything that they refer to has come before them. It
/// mostly has, which spares a pass over nearly the whole file.
pub fn has_header(outline: &Outline, next_key: &str) -> bool {
    let has_shared_tables = |version| version < 56 || outline.has("shared");
    let version = || outline.peek::<Meta>("meta")?.preprocessed_profile_version.small();
    next_key == "threads" && outline.has("libs") && version().is_some_and(has_shared_tables)
}

pub fn read(job: Job, outline: Outline) -> Result<Recording> {
    let Job { profile, .. } = job;
    let first_thread = profile.threads.len();
    let mut recording = read_either(Job { profile, ..job }, outline)?;
    off_cpu::add_sleeps(first_thread, &mut recording, profile);
    Ok(recording)
}

fn read_either(job: Job, mut outline: Outline) -> Result<Recording> {
    if !outline.has("threads") {
        return gecko::read_wrapped(job, outline);
    }
    let meta: Meta = outline.take("meta")?.unwrap_or_default();
    let processed = |job, outline, number| {
        Version::processed(number).describe(processed::read_json(job, outline, &meta, number))
    };
    match (meta.preprocessed_profile_version.small(), meta.version.small()) {
        (Some(number), _) => processed(job, outline, number),
        _ if first_thread_is_processed(job.input)? => processed(job, outline, 0),
        (None, Some(number)) => Version::gecko(number).describe(gecko::read(job, outline, meta)),
        (None, None) => bail!("it resembles a Firefox profile, but its `meta` gives no version"),
    }
}

/// Version 0 of the processed format has no number; only its threads give it away.
fn first_thread_is_processed(input: &Input) -> Result<bool> {
    #[derive(Deserialize)]
    struct Thread {
        #[serde(rename = "stringArray")]
        strings: Option<IgnoredAny>,
    }
    let mut scanner = Scanner::new(input.text()?);
    let thread = scanner.first_element_of("threads")?;
    Ok(thread.is_some_and(|text| json::parse(&text).is_ok_and(|t: Thread| t.strings.is_some())))
}
