//! Holds the README and the pages under `docs/` against the real binary.

#[path = "../support/mod.rs"]
mod support;

mod pages;
#[cfg(unix)]
mod tutorial;

fn checkout() -> &'static std::path::Path {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
}
