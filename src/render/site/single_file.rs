//! All pages in one file. Each is rendered once, the most important first, until the file is full.
//!
//! The first pages are plain HTML. Later ones are compressed in packs, which the script opens when
//! the reader follows a link into one. A link from a plain page to one that is packed or left out
//! finds its anchor on a page that says so.

use std::collections::BTreeSet;

use askama::Template;
use rayon::prelude::*;

use super::catalog;
use super::document::{Data, Effort, document};
use crate::analysis::PackedSamples;
use crate::error::Error;
use crate::render::context::Context;
use crate::render::links::Page;
use crate::render::markup::Markup;
use crate::render::pages::{self, Section};
use crate::render::parts::contents;
use crate::report::{AIM, HOTTEST_PAGES, Plan, Report};
use crate::text::{printable, size};

const PAGES_PER_PACK: usize = 32;
/// Two packs keep two cores busy.
const BATCH: usize = 2 * PAGES_PER_PACK;
/// Where pages are compressed, those for readers without script get this much, and the essential ones more.
const PLAIN_BYTES: usize = 120_000;
/// The markup around a page, a pack or an anchor.
const WRAPPING: usize = 100;
const ANCHOR_WRAPPING: usize = 13;
/// For the sentences about what is packed or left out.
const MARGIN: usize = 1500;
/// The samples get at most this many hundredths of the room, less what the views and hottest pages need.
const SAMPLES_PERCENT: usize = 45;
const BEFORE_SAMPLES: usize = 120_000;
/// How often a file that has no room for its hottest pages is planned again.
const MOST_RETRIES: usize = 2;

/// The page that stands in for those that are packed, or for those that are left out.
#[derive(Template)]
#[template(path = "stand_in.html")]
struct StandIn<'a> {
    /// The ids of each pack's pages. Empty for what is left out.
    packs: Vec<Vec<&'a str>>,
    anchors: Vec<String>,
}

/// The plan with the pages that were kept, and the file.
pub fn within(context: Context, limit: usize) -> Result<(Plan, String), Error> {
    let (report, frame) = (context.report, context.with_plan(Plan::SMALLEST));
    let empty = Section::new(frame, crate::render::links::INDEX, |_| Markup::default());
    let frame = document(frame, &[empty], &[], &[]).len();
    let (mut room, mut crowded) = (limit.saturating_sub(frame), Vec::new());
    loop {
        let (thinned, data, taken) = samples_within(
            report,
            room.saturating_sub(BEFORE_SAMPLES).max(room / 3) / 100 * SAMPLES_PERCENT,
        );
        let plan = Plan::within(report, room.saturating_sub(taken));
        let context = context.with_plan(Plan { thins_samples: thinned.is_some(), ..plan });
        let samples = thinned.as_ref().unwrap_or(&report.samples);
        let (file, plain) = fill(context, limit, frame, samples, data);
        let html = &file.1;
        let fits = html.len() <= limit;
        if fits && plain >= HOTTEST_PAGES.min(report.details.all.len()) {
            return Ok(file);
        } else if fits && crowded.len() < MOST_RETRIES {
            // The hottest pages matter more than samples and rows, but not at any price.
            crowded.push(file);
            room -= room / 6;
            continue;
        } else if !crowded.is_empty() {
            return Ok(crowded.swap_remove(0));
        } else if plan == Plan::SMALLEST && samples.records == 0 {
            return Err(Error::Unsatisfiable(format!(
                "--max-size {} is too small for the index of this report; the smallest that would do is {}KB",
                size(limit as f64),
                html.len().div_ceil(1000) + 1
            )));
        }
        // The views alone were larger than the plan's estimate.
        room /= 2;
    }
}

/// Fewer samples than the report's if those do not fit, their data, and the room that they take.
fn samples_within(report: &Report, room: usize) -> (Option<PackedSamples>, Data, usize) {
    let mut thinned = None;
    loop {
        let samples = thinned.as_ref().unwrap_or(&report.samples);
        // No record takes less than a bit or two, and packing millions to measure them takes a while.
        let most = if samples.records > room * 4 {
            room / 2
        } else {
            let data = catalog::samples(samples);
            let size = data.text.as_str().len() + catalog::names_size(report, samples);
            if size <= room || samples.records == 0 {
                return (thinned, data, size);
            }
            samples.records * room / size * 3 / 4
        };
        thinned = Some(report.analysis.packed_samples(most));
    }
}

/// The file, and how many of its pages are plain. `frame` is the size of a document without content.
fn fill(
    context: Context,
    room: usize,
    frame: usize,
    samples: &PackedSamples,
    data: Data,
) -> ((Plan, String), usize) {
    let mut pages = Pages { context, rendered: Vec::new() };
    let views =
        || rayon::join(|| pages::render_views(context), || catalog::catalog(context, samples));
    let ((mut sections, mut catalog), _) = rayon::join(views, || pages.batch(0, BATCH).len());
    let mut anchors = BTreeSet::new();
    let taken = MARGIN
        + contents::section(context, 0).as_str().len()
        + catalog.text.as_str().len()
        + data.text.as_str().len()
        + sections.iter().map(|view| plain_size(view, &mut anchors)).sum::<usize>();
    let (aim, room) = (AIM.saturating_sub(taken + frame), room.saturating_sub(taken + frame));

    let (plain, used) = pages.plain_within(room, aim, anchors);
    let packs =
        pages.pack(plain, if context.report.settings.compresses_pages { room - used } else { 0 });
    let packed: usize = packs.iter().map(|(ids, _)| ids.len()).sum();
    let plan = Plan { pages: plain + packed, ..context.plan };
    sections.extend(pages.rendered.drain(..plain));
    sections[0].body.append(&contents::section(context.with_plan(plan), packed));

    let (ids, packs): (Vec<_>, Vec<_>) = packs.into_iter().unzip();
    sections.extend(stand_ins(context.report, &sections, plain, ids));
    if plan != context.plan {
        // It must not quote the pages that were left out.
        catalog = catalog::catalog(context.with_plan(plan), samples);
    }
    ((plan, document(context, &sections, &[catalog, data], &packs)), plain)
}

/// What a plain page adds to the file, if each of its links to another page needs a stand-in.
fn plain_size(section: &Section, anchors: &mut BTreeSet<String>) -> usize {
    let elsewhere = section.body.link_targets().filter(|target| !target.starts_with(section.id));
    let new = elsewhere.filter(|&it| !anchors.contains(it) && anchors.insert(it.to_owned()));
    let stand_ins: usize = new.map(|anchor| anchor.len() + ANCHOR_WRAPPING).sum();
    section.body.as_str().len() + WRAPPING + stand_ins
}

/// The functions' pages, rendered as they are needed.
struct Pages<'a> {
    context: Context<'a>,
    rendered: Vec<Section<'a>>,
}

impl<'a> Pages<'a> {
    /// So many pages from `first` on, or as many as there are.
    fn batch(&mut self, first: usize, count: usize) -> &[Section<'a>] {
        let end = self.context.plan.pages.min(first + count);
        self.rendered.extend(pages::render_functions(self.context, self.rendered.len()..end));
        &self.rendered[first..end]
    }

    /// How many pages stay plain, and their size. All do if they take no more than `aim`.
    fn plain_within(
        &mut self,
        room: usize,
        aim: usize,
        mut anchors: BTreeSet<String>,
    ) -> (usize, usize) {
        let (count, mut sums) = (self.context.plan.pages, vec![0]);
        let Report { settings, details, .. } = self.context.report;
        let most = if settings.compresses_pages { room.min(aim) } else { room };
        while sums.len() <= count && (sums[sums.len() - 1] <= most || sums.len() == 1) {
            for page in self.batch(sums.len() - 1, BATCH) {
                sums.push(sums[sums.len() - 1] + plain_size(page, &mut anchors));
            }
        }
        let within = |room| sums.partition_point(|&sum| sum <= room) - 1;
        let plain = match within(most) {
            all if all == count || !settings.compresses_pages => all,
            _ => within(room)
                .min(HOTTEST_PAGES)
                .max(within(room / 2).min(details.essential))
                .max(within(PLAIN_BYTES.min(room / 3))),
        };
        (plain, sums[plain])
    }

    /// As many pages from `first` on as the room holds. Each pack comes with its pages' ids.
    fn pack(&mut self, mut first: usize, mut room: usize) -> Vec<(Vec<&'a str>, Data)> {
        let (context, effort, mut packs) =
            (self.context, Effort::of(self.context.report), Vec::new());
        // How many more pages seem to fit, judging by the latest pack. No others are rendered.
        let mut expected = if room > 0 { BATCH } else { 0 };
        while first < context.plan.pages && expected > 0 {
            let end = first + self.batch(first, expected.min(BATCH)).len();
            let ahead = context.plan.pages.min(first + expected.min(2 * BATCH));
            let chunks = self.rendered[first..end].par_chunks(PAGES_PER_PACK).enumerate();
            let (made, next): (Vec<_>, _) = rayon::join(
                || chunks.map(|(at, pages)| pack(packs.len() + at, pages, effort)).collect(),
                || pages::render_functions(context, self.rendered.len()..ahead),
            );
            self.rendered.extend(next);
            for (ids, data) in made {
                let anchors: usize = ids.iter().map(|id| id.len() + ANCHOR_WRAPPING).sum();
                let (count, size) = (ids.len(), data.text.as_str().len() + anchors + WRAPPING);
                if size > room {
                    expected = if count > 1 { (room * count / size).max(1) } else { 0 };
                    break;
                }
                // Unpacked, they are several times the size of the whole file.
                let packed = &mut self.rendered[first..first + count];
                packed.iter_mut().for_each(|page| page.body = Markup::default());
                (room, first) = (room - size, first + count);
                expected = (room.saturating_mul(count) / size).max(1);
                packs.push((ids, data));
            }
        }
        packs
    }
}

/// Each page is followed by a NUL, which none of them holds.
fn pack<'a>(number: usize, pages: &[Section<'a>], effort: Effort) -> (Vec<&'a str>, Data) {
    let texts = Vec::from_iter(pages.iter().map(|page| printable(page.body.as_str())));
    let parts = texts.iter().flat_map(|page| [page.as_bytes(), b"\0"]);
    (pages.iter().map(|page| page.id).collect(), Data::new(format!("pack-{number}"), parts, effort))
}

fn stand_ins<'a>(
    report: &Report,
    sections: &[Section],
    plain: usize,
    packs: Vec<Vec<&str>>,
) -> Vec<Section<'a>> {
    let kept = plain + packs.iter().map(Vec::len).sum::<usize>();
    let targets = BTreeSet::from_iter(sections.iter().flat_map(|it| it.body.link_targets()));
    let (mut packed, mut left_out) = (Vec::new(), Vec::new());
    for target in targets {
        let Some(owner) = report.keys.owner(target) else { continue };
        match report.details.place(owner) {
            Some(place) if place >= kept => left_out.push(target.to_owned()),
            Some(place) if place >= plain && report.keys.of(owner) != Some(target) => {
                packed.push(target.to_owned())
            }
            _ => {}
        }
    }
    let pages = [
        (kept > plain).then_some(("compressed", StandIn { packs, anchors: packed })),
        (kept < report.details.all.len())
            .then_some(("left-out", StandIn { packs: Vec::new(), anchors: left_out })),
    ];
    let pages = pages.into_iter().flatten();
    pages.map(|(id, page)| Section { page: Page::View(id), id, body: Markup::of(&page) }).collect()
}
