//! Which frames count as part of their callers.

/// Which frames count as part of their callers.
#[derive(Clone, Default, clap::Args, serde::Serialize)]
#[command(next_help_heading = super::flags::SELECTION)]
#[non_exhaustive]
pub struct Folding {}
