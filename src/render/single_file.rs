//! All pages in one file. Those beyond the plan's plain pages are packed, and the script unpacks
//! one when the reader follows a link to it.

use std::io::Write;

use askama::Template;
use base64::Engine;
use flate2::Compression;
use flate2::write::DeflateEncoder;
use rayon::prelude::*;

use super::context::Context;
use super::links::{Links, Page};
use super::markup::Markup;
use super::plan::Plan;
use super::site::{self, Data, Section};
use super::{Report, names};
use crate::text::printable;

pub const PAGES_PER_PACK: usize = 32;
/// About what stands in the file for a packed page.
pub const STUB_BYTES: usize = 260;

#[derive(Template)]
#[template(path = "packed.html")]
struct Stub<'a> {
    name: &'a str,
    pack: usize,
    place: usize,
}

pub fn render(report: Report, plan: Plan, live: Option<&str>) -> String {
    let links = Links::new(report, plan, false);
    let context = Context::new(report, &links, plan);
    let (mut sections, mut functions) = rayon::join(
        || site::view_sections(context),
        || site::function_sections(context, 0..plan.pages),
    );
    let packs: Vec<String> =
        functions[plan.plain_pages..].par_chunks(PAGES_PER_PACK).map(pack).collect();
    for (index, section) in functions[plan.plain_pages..].iter_mut().enumerate() {
        let Page::Function(function) = section.page else { continue };
        let name = names::short(report.profile.function_name(function));
        section.body = Markup::of(&Stub {
            name: &name,
            pack: index / PAGES_PER_PACK,
            place: index % PAGES_PER_PACK,
        });
    }
    sections.append(&mut functions);
    let packs =
        packs.iter().enumerate().map(|(index, text)| Data { id: format!("pack-{index}"), text });
    site::document(
        context,
        &sections,
        &site::live_block(live).into_iter().chain(packs).collect::<Vec<_>>(),
    )
}

/// The size of the index and the whole-profile views, with their links to every page of the plan.
pub fn size_without_pages(report: Report, plan: Plan) -> usize {
    /// For the sentences that say what was left out.
    const MARGIN: usize = 1000;
    let links = Links::new(report, plan, false);
    let context = Context::new(report, &links, plan);
    site::document(context, &site::view_sections(context), &[]).len() + MARGIN
}

/// The data for live selection, unless it would leave the pages too little of the limit.
pub fn live_data(report: Report, limit: usize) -> Option<String> {
    let data = report.analysis.live.as_ref()?;
    // Judged by the number of records, because packing millions just to measure them takes a while.
    (data.records < 100_000 || data.records < limit / 4)
        .then(|| deflate(data.columns.iter().map(Vec::as_slice)))
}

/// The pages' markup, each followed by a NUL, which none of them holds.
pub fn pack(pages: &[Section]) -> String {
    let pages: Vec<_> = pages.iter().map(|page| printable(page.body.as_str())).collect();
    deflate(pages.iter().flat_map(|page| [page.as_bytes(), b"\0"]))
}

/// Deflated, in base64.
fn deflate<'a>(mut parts: impl Iterator<Item = &'a [u8]>) -> String {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(4));
    let written = parts.try_for_each(|part| encoder.write_all(part));
    let deflated = written.and_then(|()| encoder.finish()).expect("writing to memory cannot fail");
    base64::engine::general_purpose::STANDARD.encode(deflated)
}
