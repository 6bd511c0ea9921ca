//! HTML that is safe to place in a page as it is.

use std::borrow::Cow;
use std::fmt::{self, Write};

use askama::Template;

/// Made only by templates, the highlighter and the Markdown renderer; all other text is escaped.
#[derive(Clone, Default)]
pub struct Markup(String);

impl askama::filters::HtmlSafe for Markup {}

impl Markup {
    pub fn of(template: &impl Template) -> Self {
        Self(template.render().expect("templates only write to a string"))
    }

    /// For a long one of about this size, which would otherwise be copied as it grows.
    pub fn of_size(template: &impl Template, size: usize) -> Self {
        let mut html = String::with_capacity(size);
        template.render_into(&mut html).expect("templates only write to a string");
        Self(html)
    }

    /// The caller vouches that all text in `html` is escaped.
    pub fn trusted(html: String) -> Self {
        Self(html)
    }

    /// JSON for a `<script>` element, which `</script>` or `<!--` in a name must not end.
    pub fn json(value: &impl serde::Serialize) -> Self {
        Self(String::from_utf8_lossy(&crate::summary::to_json(value)).replace('<', "\\u003c"))
    }

    /// The anchors that it links to.
    pub fn link_targets(&self) -> impl Iterator<Item = &str> {
        self.values_after(" href=\"#")
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.values_after(" id=\"")
    }

    /// Text is escaped, so nothing else reads like an attribute.
    fn values_after(&self, start: &'static str) -> impl Iterator<Item = &str> {
        let starts = memchr::memmem::find_iter(self.0.as_bytes(), start);
        starts.filter_map(|at| Some(self.0[at + start.len()..].split_once('"')?.0))
    }

    /// With a visible stand-in for each control character.
    pub fn printable(self) -> Self {
        match crate::text::printable(&self.0) {
            Cow::Owned(cleaned) => Self(cleaned),
            Cow::Borrowed(_) => self,
        }
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn append(&mut self, more: &Self) {
        self.0 += &more.0;
    }

    pub fn into_string(self) -> String {
        self.0
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Markup {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

pub fn push_escaped(html: &mut String, text: &str) {
    let Ok(escaped) = askama::filters::escape(text, askama::filters::Html);
    let _ = write!(html, "{escaped}");
}
