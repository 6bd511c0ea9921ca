//! Tells formats apart by their content, and hands each to its reader.

use super::fault::{Result, bail};
use super::json::Outline;
use super::{Job, firefox, v8_log};
use crate::profile::Recording;

const SUPPORTED: &str = "Firefox Profiler and samply profiles (processed or Gecko JSON) and V8 \
                         logs from `node --prof`, plain or gzipped";

pub fn read(job: Job) -> Result<Recording> {
    let head = job.input.text_head()?;
    match head.trim_ascii_start() {
        [] => bail!("the file is empty"),
        [b'{', ..] => read_json_object(job),
        head if v8_log::recognises(head) => v8_log::read(job),
        _ => bail!("this is not a profile in a known format. Supported are {SUPPORTED}"),
    }
}

fn read_json_object(job: Job) -> Result<Recording> {
    let outline = Outline::read(job.input)?;
    if firefox::recognises(&outline) {
        return firefox::read(job, outline);
    }
    bail!("this is JSON, but not a profile in a known format. Supported are {SUPPORTED}")
}
