//! How servers are reached: certificates, credentials and proxies, all on loopback.

use crate::answers::{Answers, bytes};
use crate::loopback::{CERTIFICATE, Loopback, Reply};
use crate::pprof_file::{nested, numbers};
use crate::support::{Run, Scratch, fixture};

fn symbols(_: &str, _: usize) -> Reply {
    Reply::File(bytes("breakpad/libwork.so.sym"))
}

/// Whether the server's symbols arrived, and the warnings.
fn ask(url: &str, variables: &[(&str, &str)]) -> (bool, String) {
    let scratch = Answers::of("x86_64").scratch();
    let flags = ["p.json", "--cache", "cache", "--json", "-", "--symbol-server", url];
    let mut command = scratch.command(&flags);
    for name in
        ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"]
    {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    let run = Run::of(command.envs(variables.iter().copied()));
    assert_eq!(run.status, 0, "{}", run.stderr);
    (run.stdout.contains("hash_range"), run.stderr)
}

#[test]
fn a_private_authority_is_trusted_only_when_it_is_named() {
    let server = Loopback::with_tls(symbols);
    let (arrived, warnings) = ask(&server.url, &[]);
    assert!(!arrived && warnings.contains("SSL_CERT_FILE"), "{warnings}");
    assert!(server.heads().is_empty());
    assert!(ask(&server.url, &[("SSL_CERT_FILE", &fixture(CERTIFICATE))]).0);
    assert!(ask(&server.url, &[("SSL_CERT_DIR", &fixture("loopback"))]).0);
}

#[test]
fn credentials_are_percent_decoded_and_do_not_follow_a_redirect_elsewhere() {
    let store = Loopback::new(symbols);
    let target = store.url.clone();
    let server = Loopback::new(move |path, _| Reply::Redirect(format!("{target}{path}")));
    assert!(ask(&server.url.replace("//", "//a%40b:p%2Fw%25@"), &[]).0);
    // `a@b:p/w%`
    assert!(server.heads()[0].contains("Basic YUBiOnAvdyU="), "{:?}", server.heads());
    assert!(!store.heads()[0].contains("Basic"), "{:?}", store.heads());
}

#[test]
fn http_goes_to_its_own_proxy_as_a_plain_get() {
    for variable in ["HTTP_PROXY", "http_proxy", "ALL_PROXY"] {
        let [server, proxy, other] = [(); 3].map(|()| Loopback::new(symbols));
        let with_credentials = proxy.url.replace("//", "//a%40b:p%2Fw%25@");
        assert!(ask(&server.url, &[(variable, &with_credentials), ("HTTPS_PROXY", &other.url)]).0);
        let head = &proxy.heads()[0];
        assert!(head.starts_with(&format!("GET {}/libwork.so/", server.url)), "{head}");
        assert!(head.contains("proxy-authorization: Basic YUBiOnAvdyU="), "{head}");
        assert!(server.heads().is_empty() && other.heads().is_empty());
    }
}

#[test]
fn https_goes_to_its_own_proxy_through_a_tunnel() {
    let [server, proxy, other] = [(); 3].map(|()| Loopback::new(|_, _| Reply::Status(403)));
    let url = server.url.replace("http", "https");
    let (_, warnings) = ask(&url, &[("HTTPS_PROXY", &proxy.url), ("HTTP_PROXY", &other.url)]);
    assert!(warnings.contains(&format!("{url} failed")), "{warnings}");
    assert!(proxy.heads()[0].starts_with(&url.replace("https://", "CONNECT ")));
    assert!(other.heads().is_empty());
}

#[test]
fn a_proxy_for_another_scheme_or_host_is_passed_by() {
    let [server, proxy] = [(); 2].map(|()| Loopback::new(symbols));
    assert!(ask(&server.url, &[("HTTPS_PROXY", &proxy.url)]).0);
    assert!(ask(&server.url, &[("HTTP_PROXY", &proxy.url), ("NO_PROXY", "x, 127.0.0.1")]).0);
    assert_eq!((server.heads().len(), proxy.heads().len()), (2, 0));
}

#[test]
fn a_store_that_answers_403_for_missing_files_is_asked_for_every_library() {
    let mut profile = vec![nested(1, &numbers(&[(1, 1), (2, 1)]))];
    let mut strings = vec![String::new(), "count".to_owned()];
    for id in 1..=12 {
        let start = id << 16;
        let mapping = [(1, id), (2, start), (3, start + 0x1000), (5, 2 * id), (6, 2 * id + 1)];
        profile.push(nested(2, &numbers(&[(1, id), (2, 1)])));
        profile.push(nested(3, &numbers(&mapping)));
        profile.push(nested(4, &numbers(&[(1, id), (2, id), (3, start + 16)])));
        strings.extend([format!("/gone/lib{id}.so"), format!("{id:02}").repeat(20)]);
    }
    profile.extend(strings.iter().map(|text| nested(6, text.as_bytes())));
    let store = Loopback::new(|_, _| Reply::Status(403));
    let flags = ["p", "--cache", "cache", "--debuginfod", &store.url];
    Scratch::new().write("p", profile.concat()).report(&flags);
    let asked: std::collections::BTreeSet<_> = store.paths().into_iter().collect();
    assert_eq!(asked.len(), 24, "debuginfo and executable of each");
}

#[test]
fn a_403_is_no_failure_if_another_server_has_the_file() {
    let (store, other) = (Loopback::new(|_, _| Reply::Status(403)), Loopback::new(symbols));
    let servers =
        ["--debuginfod", &store.url, "--symbol-server", &store.url, "--symbol-server", &other.url];
    let answers = Answers::of("x86_64");
    let report =
        answers.scratch().report(&[&["p.json", "--cache", "cache"], &servers[..]].concat());
    answers.check_lines(&report);
    assert!(!report.warns("status 403"), "{}", report.stderr);
}
