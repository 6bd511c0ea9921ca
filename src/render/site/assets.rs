//! The stylesheet and scripts, embedded at build time, and the policy that allows only them.

use std::fmt::Write;
use std::sync::LazyLock;

use base64::Engine;
use sha2::{Digest, Sha256};

use crate::render::links::Page;
use crate::render::markup::Markup;
use crate::render::pages::VIEWS;
use crate::render::palette;

const STYLES: [&str; 6] = [
    include_str!("../../../static/base.css"),
    include_str!("../../../static/tables.css"),
    include_str!("../../../static/listing.css"),
    include_str!("../../../static/findings.css"),
    include_str!("../../../static/charts.css"),
    include_str!("../../../static/changes.css"),
];
const COMMON: [&str; 2] =
    [include_str!("../../../static/common.js"), include_str!("../../../static/chart.js")];
const INDEX: [&str; 5] = [
    include_str!("../../../static/state.js"),
    include_str!("../../../static/table.js"),
    include_str!("../../../static/recount.js"),
    include_str!("../../../static/selection.js"),
    include_str!("../../../static/index.js"),
];
const OTHERS: [&str; 2] =
    [include_str!("../../../static/flame.js"), include_str!("../../../static/packed.js")];

pub struct Asset {
    pub text: Markup,
    /// How a Content-Security-Policy names it.
    pub hash: String,
}

pub static STYLE: LazyLock<Asset> = LazyLock::new(|| {
    let mut css = condense(&STYLES);
    // The policy forbids `style` attributes, so lengths and colours are classes.
    for percent in 0..=100 {
        let _ = write!(css, ".p{percent}{{--p:{percent}%}}");
    }
    for colour in palette::all() {
        let _ = write!(css, ".{}{{--colour:{colour}}}", colour.class);
    }
    for view in VIEWS {
        if let (Page::View(name), Page::View(tab)) = (view.page, view.under.unwrap_or(view.page)) {
            let _ =
                write!(css, ".single:has(>main>#{name}:target) .to-{tab}{{--tab:var(--accent)}}");
        }
    }
    Asset::new(css)
});

/// For the single file, the index and the flame graph.
pub static FULL_SCRIPT: LazyLock<Asset> =
    LazyLock::new(|| script(&[&COMMON[..], &INDEX, &OTHERS].concat()));
/// For the other pages of a folder.
pub static PAGE_SCRIPT: LazyLock<Asset> = LazyLock::new(|| script(&COMMON));

impl Asset {
    fn new(text: String) -> Self {
        let hash = base64::engine::general_purpose::STANDARD.encode(Sha256::digest(&text));
        Self { hash: format!("sha256-{hash}"), text: Markup::trusted(text) }
    }
}

fn script(files: &[&str]) -> Asset {
    Asset::new(format!("(()=>{{\"use strict\";\n{}}})();", condense(files)))
}

/// Drops indentation and the lines that hold only a comment.
fn condense(files: &[&str]) -> String {
    let mut in_comment = false;
    let mut is_comment = |line: &str| {
        let is_block = in_comment || line.starts_with("/*");
        let end = line.find("*/");
        in_comment = is_block && end.is_none();
        line.starts_with("//") || (is_block && end.is_none_or(|end| end + 2 == line.len()))
    };
    let lines = files
        .iter()
        .flat_map(|file| file.lines())
        .map(str::trim)
        .filter(|line| !line.is_empty() && !is_comment(line));
    lines
        .flat_map(|line| {
            [line, if line.ends_with(['{', ';', ',']) && !line.contains("//") { "" } else { "\n" }]
        })
        .collect()
}
