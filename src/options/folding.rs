//! Which frames count as part of their callers.

/// Which frames count as part of their callers.
#[derive(Clone, Default, clap::Args, serde::Serialize)]
#[command(next_help_heading = super::flags::SELECTION)]
#[non_exhaustive]
pub struct Folding {
    /// Fold runtimes and libraries into their callers, and native frames into the nearest JavaScript
    #[arg(long)]
    pub my_code: bool,
    /// Count only matching functions, files or libraries as your code, for --my-code and the findings (repeatable)
    #[arg(long, value_name = "REGEX")]
    pub mine: Vec<String>,
    /// Fold inlined functions into their hosts
    #[arg(long)]
    pub no_inline: bool,
    /// Fold matching functions, files or libraries into their callers (repeatable)
    #[arg(long, value_name = "REGEX")]
    pub hide: Vec<String>,
    /// Count all instances of a generic function or template as one function
    #[arg(long)]
    pub merge_generics: bool,
}
