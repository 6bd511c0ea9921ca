//! Paths as text, and files that appear whole. It imports no sibling.

pub mod paths;
pub mod staging;
