//! Selection by what a recording says beside its stacks.

use super::flags::SELECTION;

/// Keeps samples by their labels, and by the markers during which they were taken.
#[derive(Clone, Default, clap::Args, serde::Serialize)]
#[non_exhaustive]
pub struct Dimensions {
    /// Keep samples whose label KEY has a matching value (repeatable: all must match)
    #[arg(long = "label", value_name = "KEY=REGEX", help_heading = SELECTION)]
    pub labels: Vec<String>,
    /// Keep samples taken during a marker whose name matches (repeatable: any may match)
    #[arg(long, value_name = "REGEX", help_heading = SELECTION)]
    pub during: Vec<String>,
}
