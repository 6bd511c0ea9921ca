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

#[derive(Default)]
pub struct Settings {
    /// The JDK's, for each kind.
    periods: [Option<Time>; Kind::COUNT],
    /// async-profiler's `-e`, `-i` and `--wall`.
    event: String,
    interval: Option<Time>,
    wall: Option<Time>,
}

impl Settings {
    pub fn add(&mut self, setting: Value, chunk: &Chunk) -> Result<()> {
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
            _ => {}
        }
        Ok(())
    }

    /// The time between samples that was asked for.
    pub fn interval(&self, kind: Kind) -> Option<Time> {
        let (asked, default) = match kind {
            Kind::Execution | Kind::Wall if self.event == "wall" => {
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
