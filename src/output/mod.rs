//! Puts the outputs in place. Each appears whole or not at all, and nothing of the user's is lost.

mod file;
mod folder;
mod stream;

use std::path::{Path, PathBuf};

use self::file::StagedFile;
use self::folder::StagedFolder;
use crate::{Error, Options, Progress};

/// How a report declares what made it, near its start.
const SIGNATURE: &str = r#"<meta name="generator" content="stillframe"#;

/// A name relative to the report's folder, and the content.
type ReportFile<'a> = (&'a str, &'a [u8]);

/// Where the report goes.
pub struct Destination {
    pub path: PathBuf,
    pub is_folder: bool,
    is_default: bool,
}

impl Destination {
    pub fn new(options: &Options) -> Result<Self, Error> {
        let path = options.output.clone().unwrap_or_else(|| default_name(&options.profiles[0]));
        let is_file = path.extension().is_some_and(|extension| {
            extension.eq_ignore_ascii_case("html") || extension.eq_ignore_ascii_case("htm")
        });
        if is_file && options.linked_assets {
            return Err(Error::Usage("--linked-assets is for a folder of pages; give -o a name that does not end in .html".to_owned()));
        }
        Ok(Self { is_folder: !is_file, is_default: options.output.is_none(), path })
    }

    /// Refuses outputs that would destroy an input, each other, or a file that is no report.
    pub fn check(&self, others: &[&Path], inputs: &[PathBuf]) -> Result<(), Error> {
        let outputs: Vec<&Path> = others
            .iter()
            .copied()
            .filter(|path| path.as_os_str() != "-")
            .chain([self.path.as_path()])
            .collect();
        for (index, &output) in outputs.iter().enumerate() {
            if output.exists() && inputs.iter().any(|input| file::is_same(input, output)) {
                return Err(Error::output(output, "it is an input of this run"));
            }
            if outputs[..index].iter().any(|other| file::is_same(other, output)) {
                return Err(Error::output(output, "two outputs of this run have that name"));
            }
            if output.is_dir() && !(self.is_folder && output == self.path) {
                return Err(Error::output(output, "it is a folder"));
            }
        }
        if self.is_folder {
            return folder::check(&self.path, inputs);
        }
        if self.is_default && self.path.exists() && !file::starts_like_report(&self.path, SIGNATURE)
        {
            return Err(Error::output(
                &self.path,
                "it exists and is not an earlier report; choose a name with -o",
            ));
        }
        Ok(())
    }

    /// Streams come last: they cannot be taken back, and their reader may keep the run waiting.
    pub fn write(
        &self,
        report: &[ReportFile],
        others: &[(&Path, Vec<u8>)],
        options: &Options,
    ) -> Result<(), Error> {
        let single = (!self.is_folder).then(|| (self.path.as_path(), report[0].1));
        let others = others.iter().map(|(path, content)| (*path, &content[..]));
        let (streams, files): (Vec<_>, Vec<_>) =
            single.into_iter().chain(others).partition(|(path, _)| stream::is_stream(path));
        options.report_progress(Progress::Writing);
        self.replace(report, &files)?;
        options.report_progress(Progress::Written);
        streams.into_iter().try_for_each(|(path, content)| {
            stream::write(path, content).map_err(|error| Error::output(path, error))
        })
    }

    /// Writes everything aside first, so that a failure leaves all earlier outputs as they were.
    fn replace(&self, report: &[ReportFile], files: &[(&Path, &[u8])]) -> Result<(), Error> {
        let inside =
            |path: &Path| self.is_folder.then(|| file::place_in(&self.path, path)).flatten();
        let (within, beside): (Vec<_>, Vec<_>) =
            files.iter().copied().partition(|(path, _)| inside(path).is_some());
        let beside: Vec<StagedFile> = beside
            .into_iter()
            .map(|(path, content)| StagedFile::new(path, content))
            .collect::<Result<_, _>>()?;
        if self.is_folder {
            let report = report.iter().map(|&(name, content)| (PathBuf::from(name), content));
            let within =
                within.into_iter().filter_map(|(path, content)| Some((inside(path)?, content)));
            StagedFolder::new(&self.path, report.collect(), within.collect())?.commit()?;
        }
        beside.into_iter().try_for_each(StagedFile::commit)
    }
}

/// `profile.json.gz` gives `profile.html`.
fn default_name(profile: &Path) -> PathBuf {
    let mut name = PathBuf::from(
        profile.file_name().filter(|&name| name != "-").unwrap_or("profile".as_ref()),
    );
    if name.extension().is_some_and(|extension| extension == "gz" || extension == "zst") {
        name.set_extension("");
    }
    name.with_extension("html")
}
