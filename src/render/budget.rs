//! Fits a single file into `--max-size`, spending the room on the hottest content first.
//!
//! It gives up cold pages, then the finest charts and tree nodes, then live selection, then cold
//! rows of the table.

use rayon::prelude::*;

use super::context::Context;
use super::plan::Plan;
use super::single_file::{self, Draft, PAGES_PER_PACK, STUB_BYTES};
use super::site::Section;
use super::table;
use crate::Error;
use crate::text::size;

/// These pages are not cold: detail and rows go before they do.
const HOT_PAGES: usize = 20;
/// Nor are these, where it only takes lean charts, trees and assembly to keep them.
const WARM_PAGES: usize = 200;
const FEWEST_ROWS: usize = 20;
/// Plain pages get at least this part of the room for pages, for readers without script.
const PLAIN_PART: usize = 3;

/// The plan that fits, and the file.
pub fn fit(context: Context, limit: usize) -> Result<(Plan, String), Error> {
    let report = context.report;
    let (live, table) =
        rayon::join(|| single_file::live_data(report, limit), || table::by_total(context));
    let mut context = context;
    context.whole_table = Some(&table);
    let draft_of = |plan| Draft::new(context.within(context.links, plan));
    let full =
        Plan { live: live.is_some() || report.analysis.live.is_none(), ..Plan::everything(report) };
    let lean = Plan {
        fine_charts: false,
        whole_assembly: false,
        tree_nodes: (limit / 20_000).clamp(20, 500),
        rows_by_self: (limit / 5_000).clamp(FEWEST_ROWS, 1000),
        ..full
    };
    let smallest = Plan {
        pages: 0,
        plain_pages: 0,
        live: false,
        rows: FEWEST_ROWS,
        rows_by_self: FEWEST_ROWS,
        tree_nodes: 20,
        ..lean
    };
    let without_pages = |draft: &Draft| {
        let live = live.as_ref().filter(|_| draft.context.plan.live);
        draft.size_without_pages() + live.map_or(0, |live| live.as_str().len())
    };

    let stages =
        [Plan { live: true, ..full }, Plan { live: true, ..lean }, Plan { live: false, ..lean }];
    let stages = stages.into_iter().filter(|plan| !plan.live || full.live).map(draft_of);
    let mut roomy = stages.filter_map(|mut draft| {
        let room = limit.checked_sub(without_pages(&draft))?;
        Some((fill(&mut draft, room), draft))
    });
    let is_enough = |(plan, _): &(Plan, Draft)| {
        plan.pages >= full.pages.min(if plan.fine_charts { WARM_PAGES } else { HOT_PAGES })
    };
    let (mut plan, mut draft) = roomy.find(is_enough).unwrap_or_else(|| {
        // What the views leave is shared between pages and rows.
        let fewest = Plan { live: false, rows: FEWEST_ROWS, ..lean };
        let [least, most] =
            [FEWEST_ROWS, usize::MAX].map(|rows| without_pages(&draft_of(Plan { rows, ..fewest })));
        let room = limit.saturating_sub(least);
        let for_rows = (room / 3).min(most - least);
        let rows = FEWEST_ROWS
            + (report.analysis.functions.len() as f64 * for_rows as f64
                / (most - least).max(1) as f64) as usize;
        let mut draft = draft_of(Plan { rows, ..fewest });
        (fill(&mut draft, room - for_rows), draft)
    });
    // The sizes above are close estimates; only the finished file is proof.
    loop {
        let html = draft.finish(plan, live.as_ref());
        if html.len() <= limit {
            return Ok((plan, html));
        }
        if plan == smallest {
            let needed = html.len().next_multiple_of(1000) + 1000;
            return Err(Error::Unsatisfiable(format!(
                "--max-size {} is too small for the index of this report; the smallest that would do is {}KB",
                size(limit as f64),
                needed / 1000
            )));
        }
        let fewer = |count: usize| count - count.div_ceil(12);
        plan = match plan {
            Plan { pages: 1.., .. } => {
                Plan { pages: fewer(plan.pages), plain_pages: fewer(plan.plain_pages), ..plan }
            }
            Plan { rows, live: false, .. } if (FEWEST_ROWS * 2..usize::MAX).contains(&rows) => {
                Plan { rows: rows / 2, ..plan }
            }
            _ => smallest,
        };
        if plan.pages == 0 {
            draft = draft_of(plan);
        }
    }
}

/// Renders as many pages as the room holds. Returns the plan with those, and as many plain as can be.
fn fill(draft: &mut Draft, room: usize) -> Plan {
    let plan = draft.context.plan;
    // Each page's size when plain and when packed. Links only go away later, so these are bounds.
    let mut sizes: Vec<(usize, usize)> = Vec::new();
    let (mut ratio, mut all_plain, mut all_packed) = (1.0, 0, 0);
    while sizes.len() < plan.pages && all_packed < room {
        let pages = draft.add_pages();
        let plain: usize = pages.iter().map(Section::size).sum();
        // Packing every page just to learn its size would double the cost, so it is sampled.
        if sizes.len().is_multiple_of(PAGES_PER_PACK * 4) {
            let halves = pages
                .par_chunks(PAGES_PER_PACK / 2)
                .map(|half| single_file::pack(half).as_str().len());
            ratio = halves.sum::<usize>() as f64 / plain as f64 * 1.03;
        }
        for page in pages {
            let packed = (page.size() as f64 * ratio) as usize + STUB_BYTES;
            sizes.push((page.size(), packed));
            all_packed += packed;
        }
        all_plain += plain;
    }
    if all_plain <= room && sizes.len() == plan.pages {
        return plan;
    }
    let plain_within = |room: usize| {
        sizes
            .iter()
            .scan(0, |sum, size| Some(*sum + size.0).inspect(|next| *sum = *next))
            .take_while(|&sum| sum <= room)
            .count()
    };
    let mut plain_pages =
        plain_within(room / PLAIN_PART).max(plain_within(room / 2).min(HOT_PAGES));
    let mut used: usize = sizes[..plain_pages].iter().map(|size| size.0).sum();
    let mut pages = plain_pages;
    while let Some(size) = sizes.get(pages).filter(|size| used + size.1 <= room) {
        (used, pages) = (used + size.1, pages + 1);
    }
    while let Some(size) = sizes[..pages]
        .get(plain_pages)
        .filter(|size| pages == plan.pages && used + size.0 <= room + size.1)
    {
        (used, plain_pages) = (used + size.0 - size.1, plain_pages + 1);
    }
    Plan { pages, plain_pages, ..plan }
}
