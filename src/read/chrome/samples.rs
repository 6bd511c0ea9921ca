//! The samples of a V8 CPU profile. They are unevenly spaced, so each weighs the time until the next.

use serde::Deserialize;

use super::gaps::Gaps;
use super::line_shares::LineShares;
use super::nodes::{CallTree, Node, NodeId};
use crate::profile::{Phrase, Profile, Samples, Time};
use crate::read::column::Column;
use crate::read::fault::{Result, bail};
use crate::read::json::Number;
use crate::read::limits;

/// Times are in microseconds.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CpuProfile {
    pub nodes: Vec<Node>,
    pub samples: Vec<NodeId>,
    pub time_deltas: Vec<Number>,
    /// What older writers have in place of `time_deltas`.
    pub timestamps: Vec<Number>,
    /// The executing line and column of each sample, which only traces have. Both count from 1.
    pub lines: Vec<Number>,
    pub columns: Vec<Number>,
    pub start_time: Number,
    pub end_time: Number,
}

struct Tick {
    /// None if the file lacks it. The tick still ends the one before it.
    node: Option<usize>,
    line: Option<u32>,
    column: Option<u32>,
    time: Option<Time>,
    weight: f64,
}

impl CpuProfile {
    pub fn timed_samples(&self, gaps: &mut Gaps, profile: &mut Profile) -> Result<Samples> {
        let has_deltas = self.timestamps.is_empty() || !self.time_deltas.is_empty();
        let times = match has_deltas {
            true => Column::new("timeDeltas", &self.time_deltas[..]),
            false => Column::new("timestamps", &self.timestamps[..]),
        };
        // Some writers add the time at which the last sample ends.
        if !(self.samples.len()..=self.samples.len() + 1).contains(&times.cells.len()) {
            bail!("it has {} samples but {} {}", self.samples.len(), times.cells.len(), times.name);
        }
        let tree = CallTree::new(&self.nodes, gaps, profile)?;
        let mut ticks = Vec::with_capacity(self.samples.len());
        let mut micros = self.start_time.get().unwrap_or(0.0);
        if Time::from_millis(micros / 1e3).is_none() {
            bail!("its startTime is not a possible time");
        }
        for (row, &id) in self.samples.iter().enumerate() {
            // A delta can be negative, so the order is known only after summing.
            micros = times.cell(row).0 + if has_deltas { micros } else { 0.0 };
            let time = Time::from_millis(micros / 1e3);
            if time.is_none() {
                bail!("{} is not a possible time", times.quote(row));
            }
            let [line, column] = [&self.lines, &self.columns]
                .map(|cells| cells.get(row)?.small().filter(|&number| number > 0));
            let node = tree.row(id);
            match node {
                Some(_) => gaps.samples_read += 1,
                None => gaps.skip_sample(row, id.0),
            }
            ticks.push(Tick { node, line, column, time, weight: 0.0 });
        }
        ticks.sort_by_key(|tick| tick.time);
        let extra =
            times.cells.get(ticks.len()).map(|it| it.0 + if has_deltas { micros } else { 0.0 });
        let mut next = self.end(&ticks, extra)?;
        for tick in ticks.iter_mut().rev() {
            let time = tick.time.unwrap_or_default();
            tick.weight = (std::mem::replace(&mut next, time) - time).millis();
        }
        Ok(self.with_lines(&tree, &ticks, profile))
    }

    /// Where the file gives no usable end, the last sample lasts as long as the average one.
    fn end(&self, ticks: &[Tick], after_last: Option<f64>) -> Result<Time> {
        let [first, last] =
            [ticks.first(), ticks.last()].map(|it| it.and_then(|it| it.time).unwrap_or_default());
        let average = Time((last - first).0 / (ticks.len() as i64 - 1).max(1));
        let ends = after_last.into_iter().chain(self.start_time.get().map(|_| self.end_time.0));
        match ends.filter_map(|micros| Time::from_millis(micros / 1e3)).find(|&end| end >= last) {
            Some(end) if end - last > limits::TIME_SPAN => {
                bail!("its endTime passes the limit on the time span (one year)")
            }
            end => Ok(end.unwrap_or(last + average)),
        }
    }

    pub fn hit_counts(&self, gaps: &mut Gaps, profile: &mut Profile) -> Result<Samples> {
        let tree = CallTree::new(&self.nodes, gaps, profile)?;
        let ticks = self.nodes.iter().enumerate().filter_map(|(node, raw)| {
            let weight = f64::from(raw.hit_count.small().filter(|&hits| hits > 0)?);
            Some(Tick { node: Some(node), line: None, column: None, time: None, weight })
        });
        Ok(self.with_lines(&tree, &ticks.collect::<Vec<_>>(), profile))
    }

    pub fn note_on_lines(&self) -> Option<Phrase> {
        let note = "V8 counts hits for each line but not when they fell, so the self weight of \
                      each call path is shared among its lines by their hits. A sample weighs the \
                      time until the next, so one pause can make a line look hot.";
        self.nodes.iter().any(|node| node.position_ticks.is_some()).then(|| note.into())
    }

    fn with_lines(&self, tree: &CallTree, ticks: &[Tick], profile: &mut Profile) -> Samples {
        let mut unplaced = vec![0.0; self.nodes.len()];
        let ticks = ticks.iter().filter_map(|tick| Some((tick.node?, tick)));
        for (node, tick) in ticks.clone().filter(|(_, tick)| tick.line.is_none()) {
            unplaced[node] += tick.weight;
        }
        let mut shares: Vec<_> = (self.nodes.iter().zip(unplaced))
            .map(|(node, weight)| {
                LineShares::new(node.position_ticks.as_deref().unwrap_or_default(), weight)
            })
            .collect();
        let mut samples = Samples::default();
        for (node, tick) in ticks {
            let mut credit = |line, column, weight| {
                samples.push(tree.stack(node, line, column, profile), tick.time, weight)
            };
            match tick.line {
                Some(_) => credit(tick.line, tick.column, tick.weight),
                None => shares[node].deal(tick.weight, |line, weight| credit(line, None, weight)),
            }
        }
        samples
    }
}
