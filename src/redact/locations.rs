//! Takes home folders and hosts out of paths and URLs.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::identities::{HOME, Identities};
use super::urls::decoded;
use crate::text::pattern;

/// In URLs of these schemes, what follows the slashes is not a host.
const LOCAL_SCHEMES: [&str; 10] = [
    "webpack",
    "webpack-internal",
    "turbopack",
    "rollup",
    "resource",
    "chrome",
    "moz-src",
    "wasm",
    "app",
    "ng",
];

static URL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\b([a-zA-Z][\w+.-]+)://([^/?#\s]*(?:[^/\s]*@[^/?#\s]*)?)"#));
/// `//host/`, `\\host\`, `\\?\UNC\host\`, `user@host:`, and samply's `git:host/`.
static BARE_HOST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|[\s(])(?:(//|\\\\(?:\?\\UNC\\)?|git:|hg:|s3:)[^/\\\s?.:][^/\\\s]*([/\\])|[\w.-]+@[\w.-]+(:[/~]))",
    )
});

/// A text that is one path or URL.
pub fn path(path: &str, identities: &Identities) -> String {
    in_any_encoding(path, &|path| identities.remove(&without_private_parts(path, identities)))
}

/// A text that may hold paths and URLs. Users' and hosts' names are removed only from those words,
/// since a function can have the same name as its author.
pub fn within(text: &str, identities: &Identities) -> String {
    let is_located = |text: &str| text.contains(['/', '\\', '@', '%', '?']);
    if !is_located(text) && !text.contains(':') {
        return text.to_owned();
    }
    in_any_encoding(text, &|text| {
        let text = without_private_parts(text, identities);
        let words = text.split_inclusive(' ');
        words.map(|it| if is_located(it) { identities.remove(it) } else { it.to_owned() }).collect()
    })
}

/// Cleans the text after percent-decoding it. If there was nothing to remove, it stays encoded.
fn in_any_encoding(text: &str, clean: &dyn Fn(&str) -> String) -> String {
    let decoded = decoded(text);
    let cleaned = clean(&decoded);
    if cleaned == decoded { text.to_owned() } else { cleaned }
}

fn without_private_parts(text: &str, identities: &Identities) -> String {
    let text = URL.replace_all(text, |url: &Captures| {
        let is_local = url[2].is_empty() || LOCAL_SCHEMES.contains(&&*url[1].to_lowercase());
        let host = if is_local { url[2].rsplit('@').next().unwrap_or_default() } else { "host" };
        format!("{}://{host}", &url[1])
    });
    without_homes(&BARE_HOST.replace_all(&text, "$1${2}host$3$4"), identities)
}

pub fn without_homes(text: &str, identities: &Identities) -> String {
    let text = match &identities.home {
        Some(home) => home.replace_all(text, "$1~/"),
        None => text.into(),
    };
    let replaced = HOME.replace_all(&text, |home: &Captures| {
        let space = if home[0].starts_with(char::is_whitespace) { " " } else { "" };
        let separator = &home[0][home[0].trim_end_matches(['/', '\\']).len()..];
        format!("{space}~{separator}")
    });
    replaced.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::redact::urls::without_secrets;

    #[test]
    fn every_spelling_loses_what_is_private_and_keeps_the_rest() {
        let cases = [
            ("/home/ann/.cache/_bazel_ann/planner.js", "~/.cache/_bazel_redacted/planner.js"),
            ("/Users/Bo Smith/e.js", "~/e.js"),
            ("/home/o'hara/f.js", "~/f.js"),
            ("/srv/Smith/x.c", "/srv/redacted/x.c"),
            (r"c:\users\cy\a.c", r"~\a.c"),
            (r"\\?\C:\Users\cy\a.c", r"\\?\~\a.c"),
            (r"\\wsl$\Ubuntu\home\di\c.js", r"\\host\Ubuntu~\c.js"),
            (r"\Device\HarddiskVolume3\Users\di\d.js", r"~\d.js"),
            ("~eve/a.c", "~/a.c"),
            ("/root/a.c", "~/a.c"),
            ("file:///C%3A/Users/Flo%20Ray/a.js", "file:///~/a.js"),
            ("/load/%252Fhome%252Fgus%252Fg.js", "/load~/g.js"),
            ("https://u:p%40ss@in.example:8443/a.js?q=\"a b\"&t=1", "https://host/a.js"),
            ("blob:https://in.example/1f#t", "blob:https://host/1f"),
            ("https://in.example?t=1", "https://host"),
            ("https://in.example/a.js;jsessionid=1", "https://host/a.js"),
            ("smb://server/e.js", "smb://host/e.js"),
            ("//server/b.js?t=1", "//host/b.js"),
            ("/static/a.js?t=1", "/static/a.js"),
            ("a.js?t=1", "a.js"),
            ("hal@server:/srv/a.c", "host:/srv/a.c"),
            ("/cache/in.example/a.js", "/cache/redacted/a.js"),
            ("data:text/javascript;base64,dA==", "data:text/javascript…"),
            ("webpack://shop/src/a.ts", "webpack://shop/src/a.ts"),
            ("/src/C#/root/a%20b.cs", "/src/C#/root/a%20b.cs"),
        ];
        let identities = Identities::new(cases.iter().map(|case| case.0), [].into_iter());
        for (recorded, shown) in cases {
            assert_eq!(path(&without_secrets(recorded), &identities), shown);
        }
        for (recorded, shown) in [
            ("ann", "ann"),
            ("a::operator/(b)", "a::operator/(b)"),
            ("Load (https://in.example/?q=a b)", "Load (https://host/)"),
            ("{lambda at /home/ann/a.cc:3}", "{lambda at ~/a.cc:3}"),
        ] {
            assert_eq!(within(&without_secrets(recorded), &identities), shown);
        }
    }
}
