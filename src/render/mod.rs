//! Turns the analysis and the listings into pages and JSON. It reads no samples.

mod assembly;
mod assets;
mod axis;
mod budget;
mod calls;
mod changes;
mod chart;
mod chart_backend;
mod conduits;
mod context;
mod flame;
mod function;
mod highlight;
mod index;
mod jit;
mod jumps;
mod links;
mod live;
mod markdown;
mod markup;
mod names;
mod notes;
mod overview;
mod palette;
mod plan;
mod plot;
mod relink;
mod single_file;
mod site;
mod source;
mod summary;
mod table;
mod title;
mod tree;

pub use markdown::markdown;
pub use site::site;
pub use summary::summary;

use crate::Options;
use crate::analysis::Analysis;
use crate::compare::Comparison;
use crate::listing::Listings;
use crate::profile::Profile;

/// Everything that a report is made from.
#[derive(Clone, Copy)]
pub struct Report<'a> {
    pub profile: &'a Profile,
    pub analysis: &'a Analysis,
    pub listings: &'a Listings,
    pub comparison: Option<&'a Comparison>,
    pub options: &'a Options,
    /// Markdown.
    pub notes: Option<&'a str>,
}
