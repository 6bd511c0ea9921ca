//! Puts the pages into one file or into a folder. The same templates serve both.

mod assets;
mod catalog;
mod document;
mod fill;
mod modules;
mod room;
mod rules;
mod single_file;

use rayon::prelude::*;

pub use self::assets::prepare;

use self::document::{STYLESHEET, document};
use super::context::Context;
use super::links::{INDEX, Page};
use super::pages::{self, Section};
use super::parts::contents;
use crate::error::Error;
use crate::report::{Kept, Report, TimedReport};

pub struct Site {
    /// Each with its name in the folder, which has `/` between its parts. The index comes first.
    pub files: Vec<(String, String)>,
    pub kept: Kept,
}

pub fn site(report: &Report) -> Result<Site, Error> {
    let parsed_lines = Default::default();
    let context = Context::new(report, report.pages.count(), &parsed_lines);
    match report.settings.max_size {
        Some(limit) => {
            let (kept, html) = single_file::within(context, limit)?;
            Ok(Site { files: vec![(String::new(), html)], kept })
        }
        None => Ok(folder(context)),
    }
}

/// The files of a report that has only a verdict, each with its name in the folder.
pub fn timed_site(report: &TimedReport) -> Vec<(String, String)> {
    let section = Section { page: INDEX, id: "index", body: pages::timed::page(report) };
    let links_assets = report.settings.links_assets;
    let index =
        ("index.html".to_owned(), document::without_script(report.title(), section, links_assets));
    let style = links_assets.then(|| (STYLESHEET.to_owned(), assets::STYLE.text.to_string()));
    [index].into_iter().chain(style).collect()
}

/// Each view holds the model. The many pages of functions share one copy, which they load when needed.
fn folder(context: Context) -> Site {
    let (report, kept) = (context.report, Kept::everything(context.report));
    let (mut views, functions) = rayon::join(
        || pages::render_views(context),
        || pages::render_functions(context, 0..kept.pages.len(), usize::MAX),
    );
    views[0].body.append(&contents::section(context, &kept));
    let model = catalog::model(context, &kept, &report.samples);
    let pages = views.into_par_iter().chain(functions).map(|section| {
        let model = if matches!(section.page, Page::View(_)) { &model[..] } else { &[] };
        let path = context.links.path(section.page).unwrap_or_default();
        (path, document(context, &[section], model, &[]))
    });
    let mut files: Vec<_> = pages.collect();
    if !kept.pages.is_empty() {
        files.push((assets::SHARED_SCRIPT.to_owned(), assets::shared_script(&model)));
    }
    if report.settings.links_assets {
        files.push((STYLESHEET.to_owned(), assets::STYLE.text.to_string()));
    }
    Site { files, kept }
}
