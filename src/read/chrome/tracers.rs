//! The programs that write calls into a trace, and what each means by an event.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::profile::{Phrase, Profile, ScriptPlace};
use crate::read::calls::Call;
use crate::read::json::{Number, Scalar};
use crate::read::labels::{defined_frame, placed_frame};

/// How the categories of Chrome's and Node's own events start. Those are tasks and phases, not calls.
const ENGINE_CATEGORIES: [&str; 8] = [
    "devtools.",
    "disabled-by-default-",
    "toplevel",
    "blink",
    "v8",
    "node,",
    "node.",
    "__metadata",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tracer {
    /// Any program that marks nested stretches of its work.
    Other,
    /// A frame begins at the first sample that has it, and ends at the first that lacks it.
    PySpy,
    /// Traces every call, and writes it when it returns.
    Viztracer,
    DotnetTrace,
}

/// What tells one frame from another.
#[derive(PartialEq, Eq, Hash)]
pub struct Label {
    pub tracer: Tracer,
    pub name: String,
    file: String,
    line: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PySpyArguments {
    filename: Scalar,
    line: Number,
}

impl Tracer {
    /// `None` for an event of a browser or of Node itself.
    pub fn of(category: &str) -> Option<Self> {
        match category {
            "py-spy" => Some(Self::PySpy),
            "fee" | "FEE" => Some(Self::Viztracer),
            "sampleEvent" => Some(Self::DotnetTrace),
            _ if ENGINE_CATEGORIES.iter().any(|start| category.starts_with(start)) => None,
            _ => Some(Self::Other),
        }
    }

    pub fn label(self, name: &str, arguments: Option<&RawValue>) -> Label {
        let arguments = arguments.filter(|_| self == Self::PySpy);
        let arguments = arguments.and_then(|json| serde_json::from_str(json.get()).ok());
        let PySpyArguments { filename, line } = arguments.unwrap_or_default();
        Label {
            tracer: self,
            name: name.to_owned(),
            file: filename.to_string(),
            line: line.small(),
        }
    }

    pub fn format(self) -> &'static str {
        match self {
            Self::Other => "Trace events",
            Self::PySpy => "py-spy trace",
            Self::Viztracer => "VizTracer trace",
            Self::DotnetTrace => "dotnet-trace",
        }
    }

    pub fn note(self) -> Phrase {
        Phrase::from(match self {
            Self::Other => {
                "This trace has no samples. Its rows are the stretches that the program marked, \
                 nested by their times, and they weigh elapsed time."
            }
            Self::PySpy => {
                "Unless py-spy ran with --idle, it did not see threads wait, and each wait counts for \
                 the line that it saw last before."
            }
            Self::Viztracer => {
                "VizTracer times every call, waits included. That slows a function the more, the \
                 shorter it is."
            }
            Self::DotnetTrace => {
                "dotnet-trace samples threads whether they run or wait, so these are elapsed times."
            }
        })
    }
}

impl Label {
    pub fn call(&self, profile: &mut Profile) -> Call {
        let bare = ScriptPlace { name: &self.name, url: &self.file, line: self.line, column: None };
        if self.tracer == Tracer::DotnetTrace
            && let Some(call) = Call::of_dotnet(&self.name, profile)
        {
            return call;
        }
        let frame = match ScriptPlace::parse_bracketed(&self.name) {
            Some(definition) if self.tracer == Tracer::Viztracer => {
                defined_frame(&definition, profile)
            }
            _ => placed_frame(&bare, profile),
        };
        Call::Frame(profile.add_frame(frame))
    }
}
