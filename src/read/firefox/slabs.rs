//! A processed profile in a JsonSlabs file.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::meta::{Meta, RawLibrary};
use super::processed::{self, Header};
use super::processed_shapes::Tables;
use super::version::Version;
use crate::profile::Recording;
use crate::read::Job;
use crate::read::fault::{Result, bail};
use crate::read::json::Slabs;

pub fn recognises(head: &[u8]) -> bool {
    head.starts_with(&json_slabs::MAGIC)
}

pub fn read(job: Job) -> Result<Recording> {
    /// The version is read first, so that a refusal of the rest can name it.
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Start {
        meta: Meta,
    }
    let data = job.input.mapped()?;
    let slabs = Slabs::open(&data, job.input.size)?;
    let Start { meta } = slabs.parse(slabs.root())?;
    let Some(version) = meta.preprocessed_profile_version.small() else {
        bail!("this is a JsonSlabs file, but what it holds is not a Firefox profile");
    };
    let outcome = read_tables(job, &slabs, &meta, version);
    let mut recording = Version::processed(version).describe(outcome)?;
    recording.format += " (JsonSlabs)";
    Ok(recording)
}

fn read_tables(job: Job, slabs: &Slabs, meta: &Meta, version: u32) -> Result<Recording> {
    #[derive(Deserialize)]
    struct Root<'a> {
        libs: Option<Vec<RawLibrary>>,
        shared: Option<Tables>,
        #[serde(borrow)]
        threads: Vec<&'a RawValue>,
    }
    let Root { libs, shared, threads } = slabs.parse(slabs.root())?;
    let (libs, shared, input) = (libs.unwrap_or_default(), shared.unwrap_or_default(), job.input);
    processed::read(job, Header { meta, version, libs, shared }, |add_thread| {
        threads.iter().enumerate().try_for_each(|(index, text)| {
            input.report_progress(index as f64 / threads.len() as f64);
            let added = slabs.parse(text.get()).and_then(&mut *add_thread);
            added.map_err(|fault| fault.within(format!("threads[{index}]")))
        })
    })
}
