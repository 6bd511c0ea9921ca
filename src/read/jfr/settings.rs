//! What a chunk's settings say about its samples. No other setting is read.

use super::chunk::{Chunk, Value};
use super::kinds::{Kind, sampled};
use crate::profile::Time;
use crate::read::fault::Result;

/// The events of async-profiler whose interval is a time.
const CLOCKS: [&str; 5] = ["cpu", "cpu-clock", "ctimer", "itimer", "wall"];
/// What an interval of 0 stands for in async-profiler.
const DEFAULT_CPU_INTERVAL: Time = Time(10_000_000);
const DEFAULT_WALL_INTERVAL: Time = Time(50_000_000);
/// No wait for a lock is shorter. async-profiler 2 writes 1 ns to mean that it records all.
const LEAST_THRESHOLD: Time = Time(1000);

#[derive(Clone, Default)]
pub struct Settings {
    /// The JDK's, for each kind.
    periods: [Option<Time>; Kind::COUNT],
    /// For each kind of wait, the length below which it is not always recorded.
    pub thresholds: [Option<Time>; Kind::COUNT],
    pub has_native_samples_off: bool,
    /// async-profiler's `-e`, `-i` and `--wall`.
    event: String,
    interval: Option<Time>,
    wall: Option<Time>,
}

impl Settings {
    /// `None` if the chunk has no settings.
    pub fn of(chunk: &Chunk) -> Result<Option<Self>> {
        let mut settings = None::<Self>;
        chunk.for_each_event(|name, event| match name {
            "jdk.ActiveSetting" => settings.get_or_insert_default().add(event, chunk),
            _ => Ok(()),
        })?;
        Ok(settings)
    }

    fn add(&mut self, setting: Value, chunk: &Chunk) -> Result<()> {
        let subject = chunk.types.name(setting.number("id")? as u64);
        let nanoseconds = || setting.text("value").map(|it| it.parse().ok().map(Time));
        match (sampled(subject).map(|(kind, ..)| kind), &*setting.text("name")?) {
            (None, "event") if subject == "jdk.ActiveRecording" => {
                self.event = setting.text("value")?.into_owned();
            }
            (Some(Kind::Execution), "interval") => self.interval = nanoseconds()?,
            (Some(Kind::Execution), "wall") => self.wall = nanoseconds()?,
            (Some(kind), "period" | "throttle") if kind.is_taken_by_timer() => {
                self.periods[kind as usize] = timespan(&setting.text("value")?);
            }
            (Some(kind @ (Kind::Lock | Kind::Parked)), "threshold") => {
                let threshold = &mut self.thresholds[kind as usize];
                *threshold = timespan(&setting.text("value")?).max(*threshold);
            }
            (Some(Kind::Lock), "lock") => {
                let threshold = nanoseconds()?.filter(|&time| time >= LEAST_THRESHOLD);
                self.thresholds[Kind::Lock as usize] = threshold;
                self.thresholds[Kind::Parked as usize] = threshold;
            }
            (Some(Kind::Native), "enabled") => {
                self.has_native_samples_off = setting.text("value")? == "false";
            }
            _ => {}
        }
        Ok(())
    }

    /// The time between samples that was asked for.
    pub fn interval(&self, kind: Kind) -> Option<Time> {
        let (asked, default) = match kind {
            Kind::Wall if self.samples_wall_clock() => {
                (self.wall.or(self.interval), DEFAULT_WALL_INTERVAL)
            }
            Kind::Wall => (self.wall, DEFAULT_WALL_INTERVAL),
            Kind::Execution if CLOCKS.contains(&&*self.event) => {
                (self.interval, DEFAULT_CPU_INTERVAL)
            }
            _ => return self.periods[kind as usize],
        };
        asked.map(|time| if time > Time::ZERO { time } else { default })
    }

    /// async-profiler before version 3 writes such samples exactly as those of the CPU.
    pub fn samples_wall_clock(&self) -> bool {
        self.event == "wall"
    }

    /// Whether the JDK's sampler takes the kind. In each period it samples at most five threads in
    /// Java code and one in native code, and a busy machine stretches its periods.
    pub fn skips_threads(&self, kind: Kind) -> bool {
        kind == Kind::Native || (kind == Kind::Execution && self.event.is_empty())
    }

    /// What async-profiler sampled in place of time, such as `cache-misses` or a method's calls.
    pub fn counted_event(&self) -> Option<&str> {
        Some(&*self.event).filter(|event| !event.is_empty() && !CLOCKS.contains(event))
    }
}

/// `20 ms`
fn timespan(text: &str) -> Option<Time> {
    let units = [("ns", 1e-6), ("us", 1e-3), ("ms", 1.0), ("s", 1e3)];
    let time = units.iter().find_map(|(unit, millis)| {
        Time::from_millis(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * millis)
    });
    time.filter(|&time| time > Time::ZERO)
}
