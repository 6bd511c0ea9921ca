//! Strict and slow hosts, and profiles from strangers.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tiny_http::{Header, Response, Server};

use crate::support::browser::Browser;
use crate::support::sketch::sketch;
use crate::support::{Scratch, c_recursion, fixture, with};

const JENKINS: &str =
    "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self';";

/// Serves a folder on loopback with Jenkins' policy, until it is dropped.
struct Jenkins(Arc<Server>);

impl Jenkins {
    fn serve(folder: std::path::PathBuf) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let requests = server.clone();
        std::thread::spawn(move || {
            for request in requests.incoming_requests() {
                let kind = if request.url().ends_with(".css") { "text/css" } else { "text/html" };
                let mut response = Response::from_data(
                    std::fs::read(folder.join(&request.url()[1..])).unwrap_or_default(),
                );
                for (name, value) in [("Content-Type", kind), ("Content-Security-Policy", JENKINS)]
                {
                    response.add_header(Header::from_bytes(name, value).unwrap());
                }
                let _ = request.respond(response);
            }
        });
        Self(server)
    }

    fn url(&self, page: &str) -> String {
        format!("http://{}/{page}", self.0.server_addr())
    }
}

impl Drop for Jenkins {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

const HAS_HEAT_BARS: &str =
    "getComputedStyle(shown('td.bar')[0]).backgroundImage.includes('gradient')";

#[test]
fn linked_assets_survive_jenkins() {
    let Some(mut browser) = Browser::start(true) else { return };
    let scratch = Scratch::new();
    assert_eq!(scratch.run(&with(&c_recursion(), &["-o", "site", "--linked-assets"])).status, 0);
    browser.open(&scratch.path("site/index.html"), "");
    assert_eq!(browser.eval(HAS_HEAT_BARS), true);

    let jenkins = Jenkins::serve(scratch.path("site"));
    browser.visit(&jenkins.url("index.html"));
    assert!(browser.texts("#filter").is_empty(), "the policy should have stopped the script");
    browser.click(".functions a", "hash_range");
    browser.wait_until(
        "document.readyState === 'complete' && shown('h1')[0]?.innerText === 'hash_range'",
    );
    assert_eq!(browser.eval(HAS_HEAT_BARS), true);
    browser.click(".switches label", "each sample");
    assert_eq!(
        browser.eval("shown('.level .scroll > svg').map((svg) => svg.ariaLabel)"),
        json!(["Each sample over time"])
    );
    browser.click(".source summary", "for (uint64_t i");
    assert!(browser.texts(".source .asm tr").iter().any(|row| row.contains("add rsi, r8")));
}

#[test]
fn with_all_css_blocked_a_report_is_still_readable() {
    let Some(mut browser) = Browser::start(true) else { return };
    let scratch = Scratch::new();
    scratch.report(&with(&c_recursion(), &[]));
    let jenkins = Jenkins::serve(scratch.path(""));
    browser.visit(&jenkins.url("report.html"));
    assert_eq!(browser.eval(HAS_HEAT_BARS), false);
    assert!(
        browser
            .texts(".functions tr")
            .iter()
            .any(|row| row.starts_with("188 8.3% 1,041 46.1% hash_range"))
    );
    assert!(
        browser
            .texts(".source tr")
            .iter()
            .any(|row| row.starts_with("853 81.9% 37.8% 15 state = mix(state, i);"))
    );
    assert_eq!(
        browser.eval("getComputedStyle(shown('path[fill=\"#66789c\"]')[0]).fill"),
        "rgb(102, 120, 156)"
    );
    assert!(browser.texts("button, input[type=search]").is_empty());
}

/// Serves a page once on loopback, and stalls after so many bytes.
fn serve_with_a_stall(html: String, cut: usize) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
        let (first, rest) = html.split_at(cut);
        write!(stream, "HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{first}").unwrap();
        std::thread::sleep(Duration::from_secs(2));
        stream.write_all(rest.as_bytes()).unwrap();
    });
    url
}

#[test]
fn a_page_that_arrives_in_parts_follows_the_selection_whole() {
    let Some(mut browser) = Browser::start(true) else { return };
    let scratch = Scratch::new();
    let report = scratch.report(&with(&c_recursion(), &[]));
    let page = report.function("hash_range")["page"].as_str().unwrap();
    let address = format!("{page}&range=500..900");
    let figures = "shown('.source, .asm, .columns').map((it) => it.innerText)";
    browser.open(&scratch.path("report.html"), &address);
    let wanted = browser.eval(figures);

    let cut = report.html.find(&format!("id=\"{}-source\"", &page[1..])).unwrap();
    browser.visit(&(serve_with_a_stall(report.html.clone(), cut) + &address));
    browser.wait_until("shown('#selection.active').length && !shown('main')[0].ariaBusy");
    assert_eq!(browser.eval(figures), wanted);
}

#[test]
fn markup_in_every_text_field_stays_text() {
    let Some(mut browser) = Browser::start(true) else { return };
    let attack = "\"'></title></script></style></svg><!--<img src=x onerror=alert(1)><u>\u{1}";
    let escaped = serde_json::to_string(attack).unwrap();
    let escaped = &escaped[1..escaped.len() - 1];
    let mut profile = sketch(
        "30x §1:1 > §2@ion:2:3\n Bailout §3 on line 2 of app.js:1\n 1x §1:1 > gc\n thread §4\n 1x §1:1",
    );
    profile["meta"]["product"] = json!("§5");
    profile["meta"]["oscpu"] = json!("§6");
    profile["meta"]["categories"][3]["name"] = json!("§7");
    profile["meta"]["categories"][2]["subcategories"][3] = json!("JIT (§8)");
    profile["threads"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|thread| thread["samples"]["weightType"] = json!("§9"));
    let profile = profile.to_string().replace("main.c", "§0").replace('§', escaped);
    // In formats that are lines of text, a name cannot hold spaces.
    let plain = attack.replace([' ', '\u{1}'], "/");
    let others = std::fs::read_dir(fixture("small"))
        .unwrap()
        .map(|entry| std::fs::read_to_string(entry.unwrap().path()).unwrap());
    let others = others.map(|text| {
        let name = if text.contains("grind") { "grind" } else { "NAME" };
        match text.chars().next() {
            Some('{' | '[') => text.replace(name, escaped),
            // DTrace's stacks are recognised by their shape, which has no quotation marks.
            _ if text.contains('`') => text.replace(name, &plain.replace('"', "")),
            _ => text.replace(name, &plain),
        }
    });
    for profile in others.chain([profile]) {
        let scratch = Scratch::new();
        scratch
            .write("p", profile)
            .write("app.js", format!("function run() {{\n  {attack}\n}}"))
            .write("notes.md", attack);
        scratch.report(&["p", "--baseline", "p", "--notes", "notes.md", "--title", attack]);
        browser.open(&scratch.path("report.html"), "#hide-matching=^$");
        browser.wait_until("shown('#selection.active').length");
        assert_eq!(browser.eval("document.querySelectorAll('img, u').length"), 0);
        assert_eq!(browser.texts("h1"), [attack.replace('\u{1}', "␁")]);
        let names = "[...document.querySelectorAll('.functions td a')].map((link) => link.title || link.textContent).join()";
        assert!(browser.eval(names).as_str().unwrap().contains("</script></style>"));
        assert_eq!(browser.texts("footer").len(), 1);
        browser.assert_self_contained();
    }
}
