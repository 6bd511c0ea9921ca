//! The kinds of event that are samples. Each kind is a metric.

use crate::profile::{Counting, Metric, Quantity, Unit};

/// The first that has samples is the main metric.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Execution,
    CpuTime,
    Wall,
    Native,
    Allocated,
    Tlab,
    Live,
    Malloc,
    Lock,
    Parked,
    NativeLock,
}

/// In the order of `Kind`. Without a quantity, it counts samples.
const METRICS: [(&str, Option<Quantity>); Kind::COUNT] = [
    ("execution-samples", None),
    ("cpu-time", Some(Quantity::Nanoseconds)),
    ("wall-samples", None),
    ("native-samples", None),
    ("allocated-bytes", Some(Quantity::Bytes)),
    ("tlab-bytes", Some(Quantity::Bytes)),
    ("live-bytes", Some(Quantity::Bytes)),
    ("malloc-bytes", Some(Quantity::Bytes)),
    ("lock-wait", Some(Quantity::Nanoseconds)),
    ("park-wait", Some(Quantity::Nanoseconds)),
    ("native-lock-wait", Some(Quantity::Nanoseconds)),
];

impl Kind {
    pub const COUNT: usize = Self::NativeLock as usize + 1;

    pub fn quantity(self) -> Option<Quantity> {
        METRICS[self as usize].1
    }

    pub fn is_taken_by_timer(self) -> bool {
        matches!(self, Self::Execution | Self::CpuTime | Self::Wall | Self::Native)
    }
}

/// In the order of `Kind`.
pub fn metrics() -> [Metric; Kind::COUNT] {
    let mut metrics = METRICS.map(|(name, quantity)| {
        Metric::new(name, quantity.map(|it| Unit::new(name, it)).unwrap_or_default())
    });
    // A wait is timed, and is no sample.
    for kind in [Kind::Lock, Kind::Parked, Kind::NativeLock] {
        metrics[kind as usize].counting = Counting::Unknown;
    }
    metrics
}

/// An event's kind, the field that holds its weight, and the one that names a class.
pub fn sampled(event: &str) -> Option<(Kind, Option<&'static str>, Option<&'static str>)> {
    let class = Some("objectClass");
    Some(match event {
        "jdk.ExecutionSample" => (Kind::Execution, None, None),
        // The period changes with the load, and grows where the kernel's timer overran.
        "jdk.CPUTimeSample" => (Kind::CpuTime, Some("samplingPeriod"), None),
        "profiler.WallClockSample" => (Kind::Wall, Some("samples"), None),
        "jdk.NativeMethodSample" => (Kind::Native, None, None),
        "jdk.ObjectAllocationSample" => (Kind::Allocated, Some("weight"), class),
        "jdk.ObjectAllocationInNewTLAB" => (Kind::Tlab, Some("tlabSize"), class),
        "jdk.ObjectAllocationOutsideTLAB" => (Kind::Tlab, Some("allocationSize"), class),
        "profiler.LiveObject" => (Kind::Live, Some("allocationSize"), class),
        "profiler.Malloc" => (Kind::Malloc, Some("size"), None),
        "jdk.JavaMonitorEnter" => (Kind::Lock, Some("duration"), Some("monitorClass")),
        "jdk.ThreadPark" => (Kind::Parked, Some("duration"), Some("parkedClass")),
        "profiler.NativeLock" => (Kind::NativeLock, Some("duration"), None),
        _ => return None,
    })
}
