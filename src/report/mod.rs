//! What a report says, as values: which functions get a page, their listings, what is doubtful,
//! and what fits the size limit. It asks `analysis` for every figure, and makes no markup.

pub mod comparison;
mod diagnostics;
pub mod diffs;
mod dimensions;
mod evidence;
mod file_names;
pub mod findings;
mod keys;
mod libraries;
mod listing;
mod model;
pub mod names;
pub mod omissions;
pub mod overview;
mod plan;
pub mod ranking;
mod ratios;
mod settings;
mod side_by_side;
mod summary;
mod timed;
mod title;
mod units;
mod verdict;

pub use evidence::{evidence, label};
pub use listing::{
    Block, Callee, Excerpt, FileListing, FunctionListing, Line, LineCode, ListedInstruction, Mark,
    SymbolUse, Target,
};
pub use model::Report;
pub use plan::{AIM, HOTTEST_PAGES, Plan};
pub use settings::Settings;
pub use timed::TimedReport;
