//! HTML that is safe to place in a page as it is.

use std::fmt::{self, Write};

use askama::Template;

/// Made only by templates, the highlighter, the Markdown renderer and `relink`; all other text is escaped.
#[derive(Clone, Default)]
pub struct Markup(String);

impl askama::filters::HtmlSafe for Markup {}

impl Markup {
    pub fn of(template: &impl Template) -> Self {
        Self(template.render().expect("templates only write to a string"))
    }

    /// The caller vouches that all text in `html` is escaped.
    pub(super) fn trusted(html: String) -> Self {
        Self(html)
    }

    /// JSON for a `<script>` element, which `</script>` or `<!--` in a name must not end.
    pub fn json(value: &impl serde::Serialize) -> Self {
        Self(
            serde_json::to_string(value)
                .expect("the data has only string keys")
                .replace('<', "\\u003c"),
        )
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

pub(super) fn push_escaped(html: &mut String, text: &str) {
    let Ok(escaped) = askama::filters::escape(text, askama::filters::Html);
    let _ = write!(html, "{escaped}");
}
