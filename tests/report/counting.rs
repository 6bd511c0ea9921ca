use crate::support::report_of;
use crate::support::sketch::sketch;

#[test]
fn recursion_counts_a_sample_once() {
    let drawing = "
        3x main:5 > walk:10 > walk:10 > walk:12
        2x main:5 > walk:10 > emit:20 > walk:11
        1x main:6 > emit:21
    ";
    let report = report_of(sketch(drawing).to_string(), &[]);
    assert_eq!(report.total(), 6.0);
    assert_eq!(report.cost("walk"), (5.0, 5.0));
    assert_eq!(report.cost("emit"), (1.0, 3.0));
    assert_eq!(report.lines("walk"), [(10, (0.0, 5.0)), (11, (2.0, 2.0)), (12, (3.0, 3.0))].into());
}
