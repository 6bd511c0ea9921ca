//! Assembles the pages into one file or into a folder. The same templates serve both.

use std::ops::Range;

use askama::Template;
use rayon::prelude::*;

use super::assets::{self, Asset};
use super::context::Context;
use super::links::{Links, Page};
use super::markup::Markup;
use super::names::ShortNames;
use super::plan::Plan;
use super::views::{self, View};
use super::{Report, budget, function, index, omissions, overview, single_file};
use crate::Error;
use crate::text::printable;

const STYLESHEET: &str = "style.css";

pub struct Site {
    /// The index comes first.
    pub files: Vec<SiteFile>,
    /// How many functions have a page.
    pub pages: usize,
    pub quoted_files: usize,
    pub quoted_lines: usize,
    /// What `--max-size` cost, if anything is left out.
    pub cuts: Option<String>,
    pub(super) links: Links,
    pub(super) names: ShortNames,
    pub(super) plan: Plan,
}

pub struct SiteFile {
    /// Relative to the folder, with `/` between the parts.
    pub name: String,
    pub content: String,
}

#[derive(Template)]
#[template(path = "layout.html")]
struct Document<'a> {
    title: String,
    report_title: &'a str,
    home: String,
    tabs: Vec<Tab>,
    style: &'a Asset,
    /// Where the stylesheet is, if it is linked and not inline.
    stylesheet: Option<String>,
    script: &'a Asset,
    /// The script follows the first, so the index works before the rest has loaded.
    sections: &'a [Section<'a>],
    data: &'a [Data<'a>],
    is_single_file: bool,
}

struct Tab {
    label: &'static str,
    name: String,
    href: String,
    is_current: bool,
}

/// The content of one page.
pub struct Section<'a> {
    pub page: Page,
    pub id: &'a str,
    pub body: Markup,
}

impl Section<'_> {
    /// About what it adds to a document.
    pub fn size(&self) -> usize {
        self.body.as_str().len() + self.id.len() + 32
    }
}

/// Compressed data for the script.
pub struct Data<'a> {
    pub id: String,
    pub text: &'a Markup,
}

pub fn site(report: Report, is_folder: bool) -> Result<Site, Error> {
    let (links, names) = (Links::new(report, is_folder), ShortNames::new(report.profile));
    let everything = Context::new(report, &links, &names, Plan::everything(report));
    let (plan, files) = if is_folder {
        (everything.plan, folder(everything))
    } else {
        let limit = usize::try_from(report.options.max_size.0).unwrap_or(usize::MAX);
        let (plan, content) = budget::fit(everything, limit)?;
        (plan, vec![SiteFile { name: String::new(), content }])
    };
    let links = links.within(report, plan);
    let context = Context::new(report, &links, &names, plan);
    let (quoted, cuts) = (
        index::quoted_lines(context),
        omissions::cuts(context)
            .filter(|_| Plan { plain_pages: plan.pages, ..plan } != Plan::everything(report)),
    );
    Ok(Site {
        files,
        pages: plan.pages,
        quoted_files: quoted.len(),
        quoted_lines: quoted.values().sum(),
        cuts,
        links,
        names,
        plan,
    })
}

fn folder(context: Context) -> Vec<SiteFile> {
    let Context { report, links, plan, .. } = context;
    let (live, (views, functions)) = rayon::join(
        || single_file::live_data(report, usize::MAX),
        || rayon::join(|| view_sections(context), || function_sections(context, 0..plan.pages)),
    );
    let pages = views.into_par_iter().chain(functions).map(|section| {
        let data = live_block(live.as_ref().filter(|_| section.page == views::INDEX));
        SiteFile {
            name: links.path(section.page).unwrap_or_default(),
            content: document(context, &[section], data.as_slice()),
        }
    });
    let mut files: Vec<_> = pages.collect();
    files.extend(report.options.linked_assets.then(|| SiteFile {
        name: STYLESHEET.to_owned(),
        content: assets::STYLE.text.to_string(),
    }));
    files
}

pub fn live_block(text: Option<&Markup>) -> Option<Data<'_>> {
    Some(Data { id: "live-data".to_owned(), text: text? })
}

pub fn view_sections(context: Context<'_>) -> Vec<Section<'_>> {
    let views: Vec<_> = views::of(context.report).collect();
    let sections =
        views.into_par_iter().with_max_len(1).map(|&View { page, render, .. }| Section {
            page,
            id: context.links.name(page).unwrap_or_default(),
            body: render(context.on(page)),
        });
    sections.collect()
}

/// The pages of the details with these indexes.
pub fn function_sections(context: Context<'_>, details: Range<usize>) -> Vec<Section<'_>> {
    let Report { analysis, listings, .. } = context.report;
    let sections = details.into_par_iter().with_max_len(1).map(|index| {
        let (detail, listing) = (&analysis.details[index], &listings.functions[index]);
        let page = Page::Function(detail.function);
        Section {
            page,
            id: context.links.name(page).unwrap_or_default(),
            body: function::page(context.on(page), detail, listing),
        }
    });
    sections.collect()
}

pub fn document(context: Context, sections: &[Section], data: &[Data]) -> String {
    let (report, first) = (context.report, sections[0].page);
    let (context, report_title) = (context.on(first), overview::title(report));
    let view = views::of(report).find(|view| view.page == first);
    let title = match first {
        Page::Function(function) => {
            format!("{} · {report_title}", context.short_name(function))
        }
        _ if first == views::INDEX => report_title.clone(),
        _ => format!("{} · {report_title}", view.map_or("", |view| view.label)),
    };
    let is_single_file = !context.links.is_folder;
    let tabs = views::of(report).filter(|view| view.under.is_none()).map(
        |&View { page, label, .. }| Tab {
            label,
            name: context.links.name(page).unwrap_or_default().to_owned(),
            href: context.href(page).unwrap_or_default(),
            is_current: page == first && !is_single_file,
        },
    );
    let up = if matches!(first, Page::Function(_)) { "../" } else { "" };
    let document = Document {
        title,
        report_title: &report_title,
        home: context.href(views::INDEX).unwrap_or_default(),
        tabs: tabs.collect(),
        style: &assets::STYLE,
        stylesheet: report.options.linked_assets.then(|| format!("{up}{STYLESHEET}")),
        script: if view.is_some_and(|view| view.is_interactive) {
            &assets::FULL_SCRIPT
        } else {
            &assets::PAGE_SCRIPT
        },
        sections,
        data,
        is_single_file,
    };
    let html = Markup::of(&document).into_string();
    match printable(&html) {
        std::borrow::Cow::Owned(cleaned) => cleaned,
        std::borrow::Cow::Borrowed(_) => html,
    }
}
