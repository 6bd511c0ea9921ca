//! The parts that the processed and Gecko formats share: `meta` and `libs`.

use serde::Deserialize;

use crate::profile::{Library, Metric, Quantity, Recording, Time, Unit, file_name};
use crate::read::json::{Number, Scalar, Text};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    pub version: Number,
    pub preprocessed_profile_version: Number,
    pub start_time: Number,
    pub categories: Option<Vec<RawCategory>>,
    pub does_not_use_frame_implementation: Number,
    pub imported_from: Scalar,
    interval: Number,
    product: Scalar,
    misc: Scalar,
    oscpu: Scalar,
    #[serde(rename = "CPUName")]
    cpu_name: Scalar,
    sample_units: Option<SampleUnits>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RawCategory {
    pub name: Text,
    pub subcategories: Vec<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SampleUnits {
    time: Scalar,
    #[serde(rename = "threadCPUDelta")]
    cpu: Scalar,
}

/// The language of the functions that a profile marks `isJS`. Profilers of other interpreters use the
/// mark too, because the Firefox Profiler can then show their code alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScriptLanguage {
    JavaScript,
    /// A function's line is only the first that the sampler saw it on.
    Python,
    Ruby,
}

impl Meta {
    pub fn script_language(&self) -> ScriptLanguage {
        match self.product.text().unwrap_or_default() {
            "Python" => ScriptLanguage::Python,
            product if product.starts_with("Ruby/") => ScriptLanguage::Ruby,
            _ => ScriptLanguage::JavaScript,
        }
    }

    pub fn recording(&self) -> Recording {
        let words =
            |value: &Scalar| value.text().filter(|text| !text.is_empty()).map(str::to_owned);
        let release = self.misc.text().and_then(|misc| misc.strip_prefix("rv:"));
        let platform: Vec<_> =
            [&self.oscpu, &self.cpu_name].into_iter().filter_map(words).collect();
        let in_bytes = self.sample_units.as_ref().is_some_and(|u| u.time.text() == Some("bytes"));
        Recording {
            product: words(&self.product).map(|name| match release {
                Some(release) => format!("{name} {release}"),
                None => name,
            }),
            platform: (!platform.is_empty()).then(|| platform.join(", ")),
            started: self.start_time.get(),
            metric: Metric {
                interval: Time::from_millis(self.interval.0).filter(|&time| time > Time::ZERO),
                timeless: in_bytes.then(|| "the profile runs over bytes, not over time".to_owned()),
                ..Metric::default()
            },
            ..Recording::default()
        }
    }

    /// The unit of CPU use, and the factor that turns the file's numbers into it.
    pub fn cpu_unit(&self) -> Option<(Unit, f64)> {
        match self.sample_units.as_ref()?.cpu.text()? {
            "ns" => Some((Unit::milliseconds(), 1e-6)),
            "\u{b5}s" | "\u{3bc}s" | "us" => Some((Unit::milliseconds(), 1e-3)),
            "variable CPU cycles" => Some((Unit::new("cycles", Quantity::Count), 1.0)),
            _ => None,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RawLibrary {
    pub start: Option<serde_json::Number>,
    pub end: Option<serde_json::Number>,
    pub offset: Option<serde_json::Number>,
    name: Scalar,
    path: Scalar,
    debug_name: Scalar,
    pdb_name: Scalar,
    debug_path: Scalar,
    breakpad_id: Scalar,
    code_id: Scalar,
}

impl RawLibrary {
    pub fn library(&self) -> Library {
        // The oldest formats have no `path`, and hold it in `name`.
        let name = self.name.text().unwrap_or_default();
        Library {
            name: file_name(name).to_owned(),
            path: self.path.text().unwrap_or(name).to_owned(),
            debug_name: self
                .debug_name
                .text()
                .or(self.pdb_name.text())
                .unwrap_or_default()
                .to_owned(),
            debug_path: self.debug_path.to_string(),
            breakpad_id: self.breakpad_id.text().map(str::to_owned),
            code_id: self.code_id.text().map(str::to_owned),
        }
    }
}

/// The parent process has no name, and the type `default`.
pub fn process_name(name: &Scalar, kind: &Scalar) -> String {
    name.text().or(kind.text()).filter(|&name| name != "default").unwrap_or_default().to_owned()
}
