//! The folder that `perf record --threads` writes: `data` has the header, and each of perf's
//! threads puts its records in a file of its own, from `data.0` on.

use std::path::Path;

use memmap2::Mmap;

use crate::profile::{Diagnostic, DiagnosticKind, Profile, Value, phrase};
use crate::read::fault::Result;
use crate::read::input::Input;

#[derive(Default)]
pub struct Parts {
    /// Each with its size as it was saved.
    pub files: Vec<(Mmap, u64)>,
    pub warning: Option<Diagnostic>,
}

/// `path` is the folder, or its file `data`.
pub fn parts(path: &Path, profile: &mut Profile) -> Result<Parts> {
    let folder = match path.file_name() {
        _ if path.is_dir() => path.to_owned(),
        Some(name) if name == "data" => path.with_file_name("."),
        _ => return Ok(Parts::default()),
    };
    let mut numbered = Vec::new();
    for entry in std::fs::read_dir(&folder)? {
        let path = entry?.path();
        let name = path.file_name().and_then(|name| name.to_str()?.strip_prefix("data."));
        if let Some(Ok(number)) = name.map(str::parse::<usize>)
            && path.is_file()
        {
            numbered.push((number, path));
        }
    }
    numbered.sort();
    let missing = numbered.iter().enumerate().position(|(place, (number, _))| place < *number);
    let warning = missing.map(|number| {
        let name = Value::name(format!("data.{number}"));
        let problem = phrase!("The recording's folder lacks {}, so samples are missing.", name);
        Diagnostic::new(DiagnosticKind::Damage, problem)
    });
    let mut files = Vec::new();
    profile.companions.push(folder.join("data"));
    for (number, path) in numbered {
        let open = || Input::open(&path, &|_| ()).and_then(|it| Ok((it.mapped()?, it.size)));
        files.push(open().map_err(|fault| fault.within(format!("data.{number}")))?);
        profile.companions.push(path);
    }
    Ok(Parts { files, warning })
}
