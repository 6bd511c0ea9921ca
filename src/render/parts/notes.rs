//! The user's notes, from Markdown. pulldown-cmark sanitises nothing, so that is done here.

use pulldown_cmark::{Alignment, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::render::markup::Markup;

pub fn render(markdown: &str) -> Markup {
    // The page's own heading is the only one of the first level.
    let lower = |level: HeadingLevel| {
        HeadingLevel::try_from(level as usize + 1).unwrap_or(HeadingLevel::H6)
    };
    // For each open link or image, whether it became a link.
    let mut open: Vec<bool> = Vec::new();
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
        .filter_map(|event| {
            Some(match event {
                Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
                Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
                Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
                // A page loads nothing, so an image becomes a link to it.
                Event::Start(
                    Tag::Link { link_type, dest_url, title, id }
                    | Tag::Image { link_type, dest_url, title, id },
                ) => {
                    let is_link = is_harmless(&dest_url) && !open.contains(&true);
                    open.push(is_link);
                    is_link.then_some(Event::Start(Tag::Link { link_type, dest_url, title, id }))?
                }
                Event::End(TagEnd::Link | TagEnd::Image) => {
                    open.pop()?.then_some(Event::End(TagEnd::Link))?
                }
                Event::Start(Tag::Heading { level, .. }) => Event::Start(Tag::Heading {
                    level: lower(level),
                    id: None,
                    classes: Vec::new(),
                    attrs: Vec::new(),
                }),
                Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(lower(level))),
                // Alignment would be written as a `style` attribute, which the page's policy forbids.
                Event::Start(Tag::Table(columns)) => {
                    Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
                }
                other => other,
            })
        });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    Markup::trusted(html)
}

fn is_harmless(url: &str) -> bool {
    let scheme = url.split(['/', '?', '#']).next().and_then(|start| start.split_once(':'));
    scheme.is_none_or(|(scheme, _)| {
        ["http", "https", "mailto"].iter().any(|known| scheme.eq_ignore_ascii_case(known))
    })
}
