//! The names of pages and anchors. They depend on what a function is, so they stay the same from
//! run to run. Only namesakes in one file are numbered, among those that have a page.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::Report;
use super::plan::Plan;
use crate::profile::{FunctionId, Position, Profile, Table, file_name};
use crate::text::hex;

const SLUG_LENGTH: usize = 32;

/// A page of the report.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Page {
    Index,
    Changes,
    BySelf,
    TopDown,
    BottomUp,
    Flame,
    Function(FunctionId),
}

#[derive(Clone)]
pub struct Links {
    pub is_folder: bool,
    slugs: Table<FunctionId, Option<String>>,
    /// The owner of each slug, whether or not its page is kept.
    owners: FxHashMap<String, FunctionId>,
    listed_lines: FxHashSet<(FunctionId, Position)>,
    /// Pages whose anchors exist only once the script has unpacked them.
    packed: FxHashSet<Page>,
}

impl Links {
    /// For a report in which every page is there, and plain.
    pub fn new(report: Report, is_folder: bool) -> Self {
        let Report { profile, analysis, listings, .. } = report;
        let mut namesakes: BTreeMap<String, Vec<FunctionId>> = BTreeMap::new();
        for detail in &analysis.details {
            namesakes.entry(slug(profile, detail.function)).or_default().push(detail.function);
        }
        let mut slugs = profile.functions.map(|_| None);
        for (slug, mut functions) in namesakes {
            functions.sort_by_cached_key(|&function| (profile.qualified_name(function), function));
            for (place, function) in functions.into_iter().enumerate() {
                slugs[function] =
                    Some(if place == 0 { slug.clone() } else { format!("{slug}-{}", place + 1) });
            }
        }
        let owners = slugs.iter().filter_map(|(id, slug)| Some((slug.clone()?, id))).collect();
        let mut listed_lines = FxHashSet::default();
        for (detail, listing) in analysis.details.iter().zip(&listings.functions) {
            let lines = listing.files.iter().flat_map(|file| file.lines());
            listed_lines.extend(
                lines
                    .filter(|line| super::source::is_shown(line, detail))
                    .map(|line| (detail.function, line.position)),
            );
        }
        Self { is_folder, slugs, owners, listed_lines, packed: FxHashSet::default() }
    }

    pub fn within(&self, report: Report, plan: Plan) -> Self {
        let (kept, omitted) = report.analysis.details.split_at(plan.pages);
        let packed = kept[plan.plain_pages..].iter().map(|detail| Page::Function(detail.function));
        let mut links = Self { packed: packed.collect(), ..self.clone() };
        omitted.iter().for_each(|detail| links.slugs[detail.function] = None);
        links
    }

    /// The function page that a fragment of the single file lies on, and the anchor there.
    pub fn target<'a>(&self, fragment: &'a str) -> Option<(Page, Option<&'a str>)> {
        let splits = fragment
            .rmatch_indices('-')
            .map(|(at, _)| (&fragment[..at], Some(&fragment[at + 1..])));
        let mut splits = [(fragment, None)].into_iter().chain(splits);
        splits.find_map(|(slug, anchor)| Some((Page::Function(*self.owners.get(slug)?), anchor)))
    }

    pub fn reaches_anchors(&self, from: Page, to: Page) -> bool {
        from == to || !self.packed.contains(&to)
    }

    /// The page's id in a single file, and its file's stem in a folder. `None` if there is no such page.
    pub fn name(&self, page: Page) -> Option<&str> {
        Some(match page {
            Page::Index => "index",
            Page::Changes => "changes",
            Page::BySelf => "by-self",
            Page::TopDown => "top-down",
            Page::BottomUp => "bottom-up",
            Page::Flame => "flame-graph",
            Page::Function(function) => self.slugs[function].as_ref()?,
        })
    }

    /// Relative to the report's folder, or a fragment of the single file.
    pub fn path(&self, page: Page) -> Option<String> {
        self.href(Page::Index, page, None)
    }

    /// The id of an element of a page.
    pub fn id(&self, page: Page, anchor: &str) -> String {
        match self.name(page).filter(|_| !self.is_folder) {
            Some(name) => format!("{name}-{anchor}"),
            None => anchor.to_owned(),
        }
    }

    pub fn href(&self, from: Page, to: Page, anchor: Option<&str>) -> Option<String> {
        let name = self.name(to)?;
        let anchor = anchor.filter(|_| self.reaches_anchors(from, to));
        let folder = match (from, to) {
            _ if !self.is_folder => {
                return Some(
                    anchor.map_or_else(|| format!("#{name}"), |anchor| format!("#{name}-{anchor}")),
                );
            }
            _ if from == to && anchor.is_some() => {
                return anchor.map(|anchor| format!("#{anchor}"));
            }
            (Page::Function(_), Page::Function(_)) => "",
            (Page::Function(_), _) => "../",
            (_, Page::Function(_)) => "functions/",
            _ => "",
        };
        Some(format!(
            "{folder}{name}.html{}",
            anchor.map(|anchor| format!("#{anchor}")).unwrap_or_default()
        ))
    }

    /// `L29`, or `L29-1a2b` outside the function's own file. `None` if the page does not list the line.
    pub fn line_anchor(
        &self,
        profile: &Profile,
        function: FunctionId,
        line: Position,
    ) -> Option<String> {
        let number = line.line.filter(|_| self.listed_lines.contains(&(function, line)))?;
        if line.source == profile.functions[function].definition.source {
            return Some(format!("L{number}"));
        }
        Some(format!(
            "L{number}-{}",
            hash(line.source.map_or("", |source| profile.source_path(source)), 2)
        ))
    }
}

/// Short, portable, and distinct on disks that ignore case: the end of the name, and a hash of
/// what identifies the function in any build.
fn slug(profile: &Profile, id: FunctionId) -> String {
    let (function, name) = (profile.functions[id], profile.function_name(id));
    let file = function.definition.source.map(|source| file_name(profile.source_path(source)));
    let place = file
        .or(function.library.map(|library| &*profile.libraries[library].name))
        .unwrap_or_default();
    let short = super::names::collapsed(name);
    let mut slug = String::new();
    for word in short
        .rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
    {
        if !slug.is_empty() && slug.len() + word.len() >= SLUG_LENGTH {
            break;
        }
        slug = format!("{}-{slug}", word[..word.len().min(SLUG_LENGTH)].to_lowercase());
    }
    format!(
        "{}{}",
        if slug.is_empty() { "function-" } else { &slug },
        hash(&format!("{name}\n{place}"), 3)
    )
}

fn hash(text: &str, bytes: usize) -> String {
    hex(&Sha256::digest(text)[..bytes])
}
