//! What the events of a file measure.

use crate::profile::{Counting, Metric, Quantity, Unit};

/// What Valgrind counts or simulates, each with its unit.
const COUNTED: [(&str, &str); 18] = [
    ("Ir", "instructions"),
    ("Dr", "data reads"),
    ("Dw", "data writes"),
    ("I1mr", "L1 instruction misses"),
    ("D1mr", "L1 read misses"),
    ("D1mw", "L1 write misses"),
    ("ILmr", "last-level instruction misses"),
    ("DLmr", "last-level read misses"),
    ("DLmw", "last-level write misses"),
    ("ILdmr", "dirty instruction misses"),
    ("DLdmr", "dirty read misses"),
    ("DLdmw", "dirty write misses"),
    ("Bc", "conditional branches"),
    ("Bcm", "mispredicted conditional branches"),
    ("Bi", "indirect branches"),
    ("Bim", "mispredicted indirect branches"),
    ("Ge", "bus events"),
    ("sysCount", "system calls"),
];

pub fn is_valgrinds(event: &str) -> bool {
    COUNTED.iter().any(|&(name, _)| name == event)
}

/// The metric, and what turns a cost into its unit.
pub fn metric(event: &str) -> (Metric, f64) {
    let counted = COUNTED.iter().find(|&&(name, _)| name == event);
    // Xdebug writes `Time_(10ns)`, and pprof `cpu(ms)`.
    let bracketed = event.strip_suffix(')').and_then(|rest| rest.split_once('('));
    let (name, unit) =
        bracketed.map_or((event, ""), |(name, unit)| (name.trim_end_matches('_'), unit));
    let (unit, factor) = match (counted, unit) {
        (Some((_, unit)), _) => (Unit::new(unit, Quantity::Count), 1.0),
        (_, "ns") => (Unit::new(name, Quantity::Nanoseconds), 1.0),
        (_, "10ns") => (Unit::new(name, Quantity::Nanoseconds), 10.0),
        (_, "us" | "µs") => (Unit::new(name, Quantity::Nanoseconds), 1e3),
        (_, "ms") => (Unit::new(name, Quantity::Nanoseconds), 1e6),
        (_, "bytes" | "B") => (Unit::new(name, Quantity::Bytes), 1.0),
        _ => (Unit::new(event, Quantity::Count), 1.0),
    };
    let name = if unit.quantity == Quantity::Count { event } else { name };
    let metric = Metric {
        counting: Counting::Unknown,
        is_exact: counted.is_some(),
        timeless: Some("Callgrind's format adds up costs and records no times".to_owned()),
        ..Metric::new(name, unit)
    };
    (metric, factor)
}
