//! Assembles the pages into one file or into a folder. The same templates serve both.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;
use rayon::prelude::*;

use super::assets::{self, Asset};
use super::context::Context;
use super::links::{Links, Page};
use super::markup::Markup;
use super::{Report, flame, function, index, live, names, overview, table, tree};
use crate::output::SiteFile;
use crate::profile::SourceId;
use crate::text::printable;

const VIEWS: [(Page, &str); 4] = [
    (Page::Index, "Functions"),
    (Page::TopDown, "Top down"),
    (Page::BottomUp, "Bottom up"),
    (Page::Flame, "Flame graph"),
];

pub struct Site {
    /// The index comes first.
    pub files: Vec<SiteFile>,
    /// How many functions have a page.
    pub pages: usize,
    /// How many lines of each file the report quotes.
    pub quoted: BTreeMap<SourceId, usize>,
    pub(super) links: Links,
}

#[derive(Template)]
#[template(path = "layout.html")]
struct Document<'a> {
    title: String,
    report_title: &'a str,
    home: String,
    tabs: Vec<Tab>,
    style: &'a Asset,
    script: &'a Asset,
    /// The script follows the first section, so the index works before the rest has loaded.
    first: &'a Section<'a>,
    rest: &'a [Section<'a>],
    live_data: Option<&'a str>,
    is_single_file: bool,
}

struct Tab {
    label: &'static str,
    name: String,
    href: String,
    is_current: bool,
}

struct Section<'a> {
    page: Page,
    id: &'a str,
    body: Markup,
}

pub fn site(report: Report, is_folder: bool) -> Site {
    let links = Links::new(report, is_folder);
    let context = Context::new(report, &links);
    let quoted = quoted_lines(report);
    let details = report.analysis.details.iter().zip(&report.listings.functions);
    let functions: Vec<_> = details.collect();
    let section = |page, body| Section { page, id: links.name(page).unwrap_or_default(), body };
    let ((mut sections, live_data), function_sections) = rayon::join(
        || {
            let views = [Page::Index, Page::BySelf, Page::TopDown, Page::BottomUp, Page::Flame]
                .into_par_iter();
            let views = views.map(|page| section(page, view(context.on(page), &quoted)));
            (views.collect::<Vec<_>>(), report.analysis.live.as_ref().map(live::pack))
        },
        || {
            let pages = functions.par_iter().with_max_len(1).map(|&(detail, listing)| {
                let page = Page::Function(detail.function);
                section(page, function::page(context.on(page), detail, listing))
            });
            pages.collect::<Vec<_>>()
        },
    );
    sections.extend(function_sections);
    let file = |first: &Section, rest: &[Section]| SiteFile {
        name: links.path(first.page).filter(|_| is_folder).unwrap_or_default(),
        content: document(context.on(first.page), first, rest, live_data.as_deref()),
    };
    let files = match is_folder {
        true => sections.par_iter().map(|section| file(section, &[])).collect(),
        false => vec![file(&sections[0], &sections[1..])],
    };
    drop(sections);
    Site { files, pages: functions.len(), quoted, links }
}

fn view(context: Context, quoted: &BTreeMap<SourceId, usize>) -> Markup {
    match context.page {
        Page::BySelf => table::by_self_page(context),
        Page::TopDown | Page::BottomUp => tree::page(context),
        Page::Flame => flame::page(context),
        _ => index::page(context, quoted),
    }
}

fn document(
    context: Context,
    first: &Section,
    rest: &[Section],
    live_data: Option<&str>,
) -> String {
    let report_title = overview::title(context.report);
    let title = match first.page {
        Page::Index => report_title.clone(),
        Page::Function(function) => format!(
            "{} · {report_title}",
            names::short(context.report.profile.function_name(function))
        ),
        page => format!(
            "{} · {report_title}",
            VIEWS.iter().find(|view| view.0 == page).map_or("By self", |view| view.1)
        ),
    };
    let is_single_file = !context.links.is_folder;
    let tabs = VIEWS.map(|(page, label)| Tab {
        label,
        name: context.links.name(page).unwrap_or_default().to_owned(),
        href: context.href(page).unwrap_or_default(),
        is_current: page == first.page && !is_single_file,
    });
    let document = Document {
        title,
        report_title: &report_title,
        home: context.href(Page::Index).unwrap_or_default(),
        tabs: tabs.into(),
        style: &assets::STYLE,
        script: if matches!(first.page, Page::Index | Page::Flame) {
            &assets::FULL_SCRIPT
        } else {
            &assets::PAGE_SCRIPT
        },
        first,
        rest,
        live_data: live_data.filter(|_| first.page == Page::Index),
        is_single_file,
    };
    printable(Markup::of(&document).as_str()).into_owned()
}

fn quoted_lines(report: Report) -> BTreeMap<SourceId, usize> {
    let files = report.listings.functions.iter().flat_map(|function| &function.files);
    let listed = files
        .flat_map(|file| file.lines())
        .filter(|line| !line.excerpts.is_empty())
        .map(|line| line.position);
    let hot = report.analysis.hot_lines.lines.iter().zip(&report.listings.hot_lines);
    let lines: BTreeSet<_> = listed
        .chain(hot.filter(|(_, code)| code.is_some()).map(|(line, _)| line.position))
        .collect();
    let mut counts = BTreeMap::new();
    lines
        .iter()
        .filter_map(|line| line.source)
        .for_each(|source| *counts.entry(source).or_default() += 1);
    counts
}
