use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::support::sketch::sketch;
use crate::support::{Scratch, firefox_tiers, with};

#[test]
fn the_summary_links_into_the_published_report() {
    let (scratch, arguments) = (Scratch::new(), firefox_tiers());
    let text = scratch
        .run(&with(
            &arguments,
            &["-o", "site", "--markdown", "-", "--report-url", "https://example.org/run 7/"],
        ))
        .stdout;
    assert!(
        text.contains("Samples: 2,646")
            && text.contains("`b = (b + a) % 65521;`")
            && text.contains("Oscillating. Invalidated 6 times"),
        "{text}"
    );
    let link = text
        .split("[`checksum`](<https://example.org/run%207/")
        .last()
        .unwrap()
        .split('>')
        .next()
        .unwrap();
    assert!(scratch.path("site").join(link.split('#').next().unwrap()).is_file(), "{link}");
}

#[test]
fn names_stay_text() {
    let names = ["a|b", "`tick``", "<img/src=x>", "AT_SIGNteam", "[x](y)", "**bold**"];
    let drawing: String = names.iter().map(|name| format!("1x {name}\n")).collect();
    let scratch = Scratch::new();
    scratch.write(
        "p",
        sketch(&drawing).to_string().replace("AT_SIGN", "@").replace("main.c", "@file<b>.c"),
    );
    let text = scratch.run(&["p", "--markdown", "-", "--title", "@all <hr>"]).stdout;
    let events: Vec<_> = Parser::new_ext(&text, Options::ENABLE_TABLES).collect();
    for name in names {
        assert!(
            events.contains(&Event::Code(name.replace("AT_SIGN", "@").into())),
            "{name} in {text}"
        );
    }
    let is_markup = |event: &Event| match event {
        Event::Text(text) => text.contains('@'),
        other => matches!(
            other,
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Strong)
        ),
    };
    assert!(!events.iter().any(is_markup), "{text}");
}
