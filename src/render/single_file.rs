//! All pages in one file. Those beyond the plan's plain pages are packed, and the script unpacks
//! one when the reader follows a link to it.

use std::io::Write;

use askama::Template;
use base64::Engine;
use flate2::Compression;
use flate2::write::DeflateEncoder;
use rayon::prelude::*;

use super::context::Context;
use super::links::Page;
use super::markup::Markup;
use super::plan::Plan;
use super::relink::relink;
use super::site::{self, Data, Section};
use super::views;
use super::{Report, index};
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

/// Pages rendered as if all were kept, from which files with fewer pages can be made.
pub struct Draft<'a> {
    pub context: Context<'a>,
    /// The index comes first.
    views: Vec<Section<'a>>,
    /// The first so many of the plan's.
    pub pages: Vec<Section<'a>>,
}

impl<'a> Draft<'a> {
    pub fn new(context: Context<'a>) -> Self {
        Self { context, views: site::view_sections(context), pages: Vec::new() }
    }

    /// The size of the file with nothing but the index and the whole-profile views.
    pub fn size_without_pages(&self) -> usize {
        /// For the sentences that say what was left out.
        const MARGIN: usize = 1000;
        let frame = Section { body: Markup::default(), ..self.views[0] };
        let views: usize = self.views.iter().map(Section::size).sum();
        site::document(self.context, &[frame], &[]).len() + views + MARGIN
    }

    /// Renders a pack's worth of further pages, and returns them.
    pub fn add_pages(&mut self) -> &[Section<'a>] {
        let done = self.pages.len();
        let next = done..self.context.plan.pages.min(done + PAGES_PER_PACK);
        self.pages.extend(site::function_sections(self.context, next));
        &self.pages[done..]
    }

    /// The file. `plan` may differ from the draft's own only in its numbers of pages.
    pub fn finish(&self, plan: Plan, live: Option<&Markup>) -> String {
        let report = self.context.report;
        let links = self.context.links.within(report, plan);
        let context = self.context.within(&links, plan);
        let adapt = |section: &Section<'a>| {
            let body = match section.page {
                // It says what is left out.
                page if page == views::INDEX && plan != self.context.plan => index::page(context),
                page => relink(&section.body, page, &links),
            };
            Section { body, ..*section }
        };
        let (plain, packed) = self.pages[..plan.pages].split_at(plan.plain_pages);
        let (mut sections, packs): (Vec<_>, Vec<_>) = rayon::join(
            || self.views.par_iter().chain(plain).map(adapt).collect(),
            || {
                let packs = packed.par_chunks(PAGES_PER_PACK).with_max_len(1);
                packs.map(|pages| pack(&Vec::from_iter(pages.iter().map(adapt)))).collect()
            },
        );
        for (index, section) in packed.iter().enumerate() {
            let Page::Function(function) = section.page else { continue };
            let name = context.short_name(function);
            let stub = Stub { name, pack: index / PAGES_PER_PACK, place: index % PAGES_PER_PACK };
            sections.push(Section { body: Markup::of(&stub), ..*section });
        }
        let packs = packs
            .iter()
            .enumerate()
            .map(|(index, text)| Data { id: format!("pack-{index}"), text });
        let data =
            Vec::from_iter(site::live_block(live.filter(|_| plan.live)).into_iter().chain(packs));
        site::document(context, &sections, &data)
    }
}

/// The data for live selection, unless it would leave the pages too little of the limit.
pub fn live_data(report: Report, limit: usize) -> Option<Markup> {
    let data = report.analysis.live.as_ref()?;
    // Judged by the number of records, because packing millions just to measure them takes a while.
    (data.records < 100_000 || data.records < limit / 4)
        .then(|| deflate(data.columns.iter().map(Vec::as_slice)))
}

/// The pages' markup, each followed by a NUL, which none of them holds.
pub fn pack(pages: &[Section]) -> Markup {
    let pages: Vec<_> = pages.iter().map(|page| printable(page.body.as_str())).collect();
    deflate(pages.iter().flat_map(|page| [page.as_bytes(), b"\0"]))
}

/// Deflated, in base64.
fn deflate<'a>(mut parts: impl Iterator<Item = &'a [u8]>) -> Markup {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(4));
    let written = parts.try_for_each(|part| encoder.write_all(part));
    let deflated = written.and_then(|()| encoder.finish()).expect("writing to memory cannot fail");
    Markup::trusted(base64::engine::general_purpose::STANDARD.encode(deflated))
}
