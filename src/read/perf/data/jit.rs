//! What a JIT tells about its code: a jitdump, or the names in a `perf-PID.map`.

use std::io::BufReader;
use std::path::{Path, PathBuf};

use super::ranges::Ranges;
use crate::binary::{Images, RuntimeAddress};
use crate::options::InputOptions;
use crate::profile::{Address, LibraryId, Profile, StringId};
use crate::read::lines::for_each_line;
use crate::text::decode_name;

#[derive(Clone, Copy)]
struct Code {
    start: RuntimeAddress,
    size: u64,
    address: Address,
}

/// A jitdump, replayed as time passes, since a JIT uses the same memory again.
pub struct JitCode {
    library: LibraryId,
    /// The latest first.
    to_come: Vec<(u64, Code)>,
    present: Ranges<Code>,
}

impl JitCode {
    pub fn find(path: &str, finder: &dyn Images, profile: &mut Profile) -> Option<Self> {
        let dump = finder.jitdump(path)?;
        let to_come = dump.placements.iter().map(|placed| {
            let start = RuntimeAddress(placed.runtime_start);
            (placed.time, Code { start, size: placed.size, address: placed.address })
        });
        let mut to_come: Vec<_> = to_come.collect();
        to_come.sort_by_key(|&(time, _)| time);
        to_come.reverse();
        Some(Self {
            library: profile.add_library(dump.library),
            to_come,
            present: Ranges::default(),
        })
    }

    pub fn locate(&mut self, address: RuntimeAddress, now: u64) -> Option<(LibraryId, Address)> {
        while let Some((_, code)) = self.to_come.pop_if(|(time, _)| *time <= now) {
            self.present.insert(code.start, code.size, code);
        }
        let code = self.present.get(address)?;
        Some((self.library, Address(code.address.0 + (address.0 - code.start.0))))
    }
}

/// Lines of `start size name`. They have no times, so the last entry for an address holds.
pub fn perf_map(
    pid: i32,
    options: &InputOptions,
    profile: &mut Profile,
) -> Option<Ranges<StringId>> {
    let beside = options.profiles.iter().filter_map(|path| path.parent());
    let folders = options.lookup.binaries.iter().map(PathBuf::as_path).chain(beside);
    let mut paths = folders.chain([Path::new("/tmp")]).map(|it| it.join(format!("perf-{pid}.map")));
    // Anyone can write to /tmp, so a link there is not followed.
    let path = paths.find(|path| path.symlink_metadata().is_ok_and(|file| file.is_file()))?;
    profile.companions.push(path.clone());
    let mut entries: Vec<(u64, u64, String)> = Vec::new();
    let add = |text: &str, entries: &mut Vec<_>| {
        let number = |digits: &str| u64::from_str_radix(digits.trim_start_matches("0x"), 16).ok();
        let (start, rest) = text.split_once(' ')?;
        let (size, name) = rest.split_once(' ')?;
        entries.push((number(start)?, number(size)?, name.to_owned()));
        Some(())
    };
    for_each_line(BufReader::new(std::fs::File::open(path).ok()?), |line| {
        let text = decode_name(line.text);
        // A name can hold a line break, as that of a regular expression does.
        if add(&text, &mut entries).is_none()
            && !text.is_empty()
            && let Some((_, _, name)) = entries.last_mut()
        {
            name.extend([" ", &text]);
        }
        Ok(())
    })
    .ok()?;
    let mut names = Ranges::default();
    for (start, size, name) in entries {
        names.insert(RuntimeAddress(start), size, profile.strings.intern(&name));
    }
    Some(names)
}
