use super::{Analysis, Cost, analyse};
use crate::options::Options;
use crate::profile::drawn::{drawn, named};
use crate::query::Query;

const WALK: &str = "
    3x main:1 > walk:7 > walk:7 > walk:8
    2x main:2 > emit:20
    thread worker
    4x walk:7 > emit:21";

fn costs<'a>(analysis: &Analysis<'a>) -> Vec<(&'a str, f64, f64)> {
    let rows = analysis.functions.iter();
    rows.map(|it| (analysis.profile.function_name(it.id), it.cost.own, it.cost.total)).collect()
}

#[test]
fn recursion_counts_once_for_functions_lines_and_calls() {
    let profile = drawn(WALK);
    let analysis = analyse(&profile, &Query::default()).unwrap();
    assert_eq!(costs(&analysis), [("walk", 3.0, 7.0), ("emit", 6.0, 6.0), ("main", 0.0, 5.0)]);
    let walk = analysis.detail(named(&profile, "walk"));
    let lines = Vec::from_iter(walk.lines.iter().map(|(place, it)| (place.line.unwrap(), it.cost)));
    assert_eq!(lines, [(7, Cost { own: 0.0, total: 7.0 }), (8, Cost { own: 3.0, total: 3.0 })]);
    let callees = walk.callees.iter().map(|it| (profile.function_name(it.function), it.total));
    assert_eq!(Vec::from_iter(callees), [("emit", 4.0), ("walk", 3.0)]);
}

#[test]
fn one_profile_answers_two_questions_as_two_fresh_ones_do() {
    let early = Options { range: Some("0..2".parse().unwrap()), ..Options::default() };
    let emitting = Options { focus: vec!["emit".into()], ..Options::default() };
    let queries = [early, emitting].map(|options| Query::new(&options).unwrap());
    let profile = drawn(WALK);
    let answers = queries.each_ref().map(|query| analyse(&profile, query).unwrap());
    assert_eq!(costs(&answers[0]), [("walk", 2.0, 4.0), ("emit", 2.0, 2.0), ("main", 0.0, 2.0)]);
    assert_eq!(costs(&answers[1]), [("emit", 6.0, 6.0), ("walk", 0.0, 4.0), ("main", 0.0, 2.0)]);
    for (query, answer) in queries.iter().zip(&answers) {
        let fresh = drawn(WALK);
        let separate = analyse(&fresh, query).unwrap();
        assert_eq!(costs(&separate), costs(answer));
        assert!(separate.timeline().unwrap().is_like(&answer.timeline().unwrap()));
    }
}
