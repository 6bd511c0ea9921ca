//! Reads several files into one profile, and tells which threads came from which.

use std::path::PathBuf;

use crate::binary::Locator;
use crate::profile::{Profile, Time};
use crate::read::Earlier;
use crate::{Error, Options};

pub struct Merged {
    pub profile: Profile,
    pub parts: Vec<Part>,
}

pub struct Part {
    pub threads: usize,
    pub interval: Option<Time>,
}

pub fn read(options: &Options, locator: &Locator) -> Result<Merged, Error> {
    let parts = if options.runs { read_earlier(options, locator)?.0.parts } else { Vec::new() };
    Ok(Merged { profile: crate::read::read(options, locator)?, parts })
}

pub fn read_earlier(
    options: &Options,
    locator: &Locator,
) -> Result<(Merged, Vec<(PathBuf, String)>), Error> {
    let (mut profiles, mut parts, mut texts) = (Vec::new(), Vec::new(), Vec::new());
    for path in &options.profiles {
        match crate::read::read_earlier(path, options, locator)? {
            Earlier::Summary(json) => texts.push((path.clone(), json)),
            Earlier::Profile(it) => {
                profiles.push(path.clone());
                parts.push(Part { threads: it.threads.len(), interval: it.recording.interval });
            }
        }
    }
    let profile = crate::read::read(&Options { profiles, ..options.clone() }, locator)?;
    Ok((Merged { profile, parts }, texts))
}
