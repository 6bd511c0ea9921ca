//! Adapts a page's links to the pages that a size limit has left.
//!
//! Which pages fit is known only once they are rendered, and rendering them again would double the
//! cost. All text is escaped, so in a page a link is the only thing that reads like the start of one.

use memchr::memmem::Finder;

use super::links::{Links, Page};
use super::markup::Markup;

const START: &str = "<a href=\"#";

pub fn relink(body: &Markup, page: Page, links: &Links) -> Markup {
    let (html, finder) = (body.as_str(), Finder::new(START));
    let (mut relinked, mut done) = (String::with_capacity(html.len()), 0);
    for start in finder.find_iter(html.as_bytes()) {
        let Some((fragment, rest)) = html[start + START.len()..].split_once('"') else { break };
        let Some((target, anchor)) = links.target(fragment) else { continue };
        match links.name(target) {
            Some(_) if anchor.is_none() || links.reaches_anchors(page, target) => {}
            Some(name) => {
                relinked += &html[done..start + START.len() + name.len()];
                done = start + START.len() + fragment.len();
            }
            None => {
                let Some((attributes, content, rest)) = split_link(rest) else { break };
                relinked += &html[done..start];
                match () {
                    _ if content.starts_with("<title>") => {
                        relinked.extend(["<g", attributes, ">", content, "</g>"])
                    }
                    _ if attributes.is_empty() => relinked += content,
                    _ => relinked.extend(["<span", attributes, ">", content, "</span>"]),
                }
                done = html.len() - rest.len();
            }
        }
    }
    Markup::trusted(relinked + &html[done..])
}

/// What follows a link's address: its other attributes, its content, and the rest of the page.
fn split_link(html: &str) -> Option<(&str, &str, &str)> {
    let (attributes, rest) = html.split_once('>')?;
    let end = rest.match_indices('<').find(|&(at, _)| rest[at..].starts_with("</a>"))?.0;
    Some((attributes, &rest[..end], &rest[end + "</a>".len()..]))
}
