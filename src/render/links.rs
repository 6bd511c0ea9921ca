//! The addresses of pages and anchors, in a single file and in a folder.

use crate::profile::FunctionId;
use crate::report::Report;

pub const INDEX: Page = Page::View("index");
pub const CHANGES: Page = Page::View("changes");
pub const BY_SELF: Page = Page::View("by-self");

/// A page of the report.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Page {
    /// By its name in `pages::VIEWS`.
    View(&'static str),
    Function(FunctionId),
}

#[derive(Clone, Copy)]
pub struct Links<'a> {
    pub report: &'a Report<'a>,
    /// How many of the report's pages can be linked to, in the order of their ranks.
    pub pages: usize,
}

impl<'a> Links<'a> {
    pub fn is_folder(self) -> bool {
        self.report.settings.max_size.is_none()
    }

    /// The page's id in a single file, and its file's stem in a folder. `None` if there is no such page.
    pub fn name(self, page: Page) -> Option<&'a str> {
        match page {
            Page::View(name) => Some(name),
            Page::Function(id) if self.report.pages.rank(id)? < self.pages => {
                self.report.keys.of(id)
            }
            Page::Function(_) => None,
        }
    }

    /// Relative to the report's folder, or a fragment of the single file.
    pub fn path(self, page: Page) -> Option<String> {
        self.href(INDEX, page, None)
    }

    /// The id of an element of a page.
    pub fn id(self, page: Page, anchor: &str) -> String {
        match self.name(page) {
            Some(name) if !self.is_folder() => [name, "-", anchor].concat(),
            _ => anchor.to_owned(),
        }
    }

    pub fn href(self, from: Page, to: Page, anchor: Option<&str>) -> Option<String> {
        let name = self.name(to)?;
        let folder = match (from, to, anchor) {
            (.., None) if !self.is_folder() => return Some(["#", name].concat()),
            (.., Some(anchor)) if !self.is_folder() => {
                return Some(["#", name, "-", anchor].concat());
            }
            (.., Some(anchor)) if from == to => return Some(format!("#{anchor}")),
            (Page::Function(_), Page::View(_), _) => "../",
            (Page::View(_), Page::Function(_), _) => "functions/",
            _ => "",
        };
        let anchor = anchor.map(|anchor| format!("#{anchor}")).unwrap_or_default();
        Some(format!("{folder}{name}.html{anchor}"))
    }
}
