//! Puts the pages into one file or into a folder. The same templates serve both.

mod assets;
mod document;
mod single_file;

use rayon::prelude::*;

use self::document::{Data, LIVE_DATA, STYLESHEET, document};
use super::context::Context;
use super::links::INDEX;
use super::pages;
use super::parts::contents;
use crate::error::Error;
use crate::report::{Plan, Report};

pub struct Site {
    /// Each with its name in the folder, which has `/` between its parts. The index comes first.
    pub files: Vec<(String, String)>,
    /// With the pages that were kept.
    pub plan: Plan,
}

pub fn site(report: &Report) -> Result<Site, Error> {
    let limit = report.settings.max_size;
    // Judged by the number of records, because packing millions just to measure them takes a while.
    let live = report
        .live
        .as_ref()
        .filter(|it| limit.is_none_or(|limit| it.records < 100_000.max(limit / 4)));
    let live = live.map(|it| Data::new(LIVE_DATA.to_owned(), it.columns.iter().map(Vec::as_slice)));
    match limit {
        Some(limit) => {
            let (plan, html) = single_file::within(report, limit, live.as_ref())?;
            Ok(Site { files: vec![(String::new(), html)], plan })
        }
        None => Ok(folder(report, live.as_slice())),
    }
}

fn folder(report: &Report, live: &[Data]) -> Site {
    let plan = Plan::everything(report);
    let context = Context::new(report, plan);
    let (mut views, functions) = rayon::join(
        || pages::render_views(context),
        || pages::render_functions(context, 0..plan.pages),
    );
    views[0].body.append(&contents::section(context, 0));
    let pages = views.into_par_iter().chain(functions).map(|section| {
        let data = if section.page == INDEX { live } else { &[] };
        (context.links.path(section.page).unwrap_or_default(), document(context, &[section], data))
    });
    let mut files: Vec<_> = pages.collect();
    if report.settings.links_assets {
        files.push((STYLESHEET.to_owned(), assets::STYLE.text.to_string()));
    }
    Site { files, plan }
}
