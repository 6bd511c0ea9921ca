use serde_json::Value;

use crate::support::{Scratch, assert_links_hold, firefox_tiers, text_of, unpacked, with};

#[test]
fn the_coldest_content_goes_first_and_no_link_dangles() {
    let (scratch, arguments) = (Scratch::new(), firefox_tiers());
    let without_pages = |mut json: Value| {
        json["functions"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|function| drop(function["page"].take()));
        json
    };
    let whole = scratch.report(&with(&arguments, &[]));
    assert!(!whole.html.contains("To stay under"));
    for (limit, bytes, loses, keeps) in [
        ("2.6MB", 2_600_000, "compressed", "id=\"live-data\""),
        ("1MB", 1_000_000, "two finest levels", "Tiers over time"),
        ("300KB", 300_000, "cold rows of the table", "colder functions"),
    ] {
        let report = scratch.report(&with(&arguments, &["--max-size", limit]));
        assert!(
            (bytes * 3 / 4..=bytes).contains(&report.html.len()),
            "{} bytes for {limit}",
            report.html.len()
        );
        let index = text_of(report.section("index"));
        assert!(
            index.contains(loses)
                && index.contains("of the self weight")
                && report.html.contains(keeps),
            "{limit}: {}",
            &index[..1500]
        );
        assert!(report.page_text("checksum").contains("b = (b + a) % 65521;"));
        assert_links_hold(&report.html);
        assert_eq!(
            report.html.matches("data-pack=\"").count(),
            unpacked(&report.html).matches('\0').count()
        );
        assert!(without_pages(report.json) == without_pages(whole.json.clone()));
    }
}

#[test]
fn too_small_a_budget_names_one_that_would_do() {
    let (scratch, arguments) = (Scratch::new(), firefox_tiers());
    let message = scratch.failure(&with(&arguments, &["--max-size", "10KB"]));
    let smallest = message.trim().rsplit(' ').next().unwrap();
    let kilobytes: usize = smallest.strip_suffix("KB").unwrap().parse().unwrap();
    assert!(
        scratch.report(&with(&arguments, &["--max-size", smallest])).html.len() <= kilobytes * 1000
    );
    scratch.failure(&with(&arguments, &["--max-size", &format!("{}KB", kilobytes - 3)]));
}
