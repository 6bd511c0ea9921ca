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
        ("800KB", 800_000, "compressed", "id=\"samples\""),
        ("500KB", 500_000, "two finest levels", "Tiers over time"),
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
            report
                .html
                .split("data-pack=")
                .skip(1)
                .map(|pack| pack.split("</span>").next().unwrap().matches("<i ").count())
                .sum::<usize>(),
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

#[test]
fn a_function_at_which_the_time_forks_keeps_its_page() {
    // `fork` has no self weight and 2% of the total; each of 400 others has 0.25% of the self weight.
    let others = (0..400).map(|index| format!("main;other{index} 50\n"));
    let below = (0..20).map(|index| format!("main;through;fork;small{index} 21\n"));
    let profile = String::from_iter(others.chain(below));
    let report = crate::support::report_of(profile, &["--max-size", "200KB"]);
    let has_page = |name| !report.function(name)["page"].is_null();
    assert_eq!(["fork", "through", "other99"].map(has_page), [true, false, false]);
}

#[test]
fn a_large_report_is_compact_unless_it_is_plain() {
    let (scratch, arguments) = (Scratch::new(), firefox_tiers());
    let compact = scratch.report(&with(&arguments, &[]));
    let plain = scratch.report(&with(&arguments, &["--plain"]));
    assert!(compact.html.len() * 2 < plain.html.len() && unpacked(&plain.html).is_empty());
    assert!(compact.json == plain.json && !compact.stderr.contains("To stay under"));
    // These hold most of the time of the page's own scripts.
    for name in ["checksum", "restless"] {
        assert_eq!(compact.page_text(name), plain.page_text(name));
    }
    assert_links_hold(&compact.html);
}
