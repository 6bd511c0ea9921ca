//! Bounds the harm that a corrupt or hostile file can do. It imports no sibling.

pub mod contain;
pub mod inflation;
