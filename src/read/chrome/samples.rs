//! The samples of a V8 CPU profile. They are unevenly spaced, so each weighs the time until the next.

use serde::Deserialize;

use super::line_shares::LineShares;
use super::nodes::{CallTree, Node, NodeId};
use crate::profile::{Profile, Samples, Time};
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
    /// The executing line of each sample, which only traces have.
    pub lines: Vec<Number>,
    pub start_time: Number,
    pub end_time: Number,
}

struct Tick {
    node: usize,
    line: Option<u32>,
    time: Option<Time>,
    weight: f64,
}

impl CpuProfile {
    pub fn timed_samples(&self, profile: &mut Profile) -> Result<Samples> {
        if self.time_deltas.len() != self.samples.len() {
            bail!(
                "it has {} samples but {} timeDeltas",
                self.samples.len(),
                self.time_deltas.len()
            );
        }
        let tree = CallTree::new(&self.nodes, profile)?;
        let mut ticks = Vec::with_capacity(self.samples.len());
        let mut micros = self.start_time.get().unwrap_or(0.0);
        if Time::from_millis(micros / 1e3).is_none() {
            bail!("its startTime is not a possible time");
        }
        for (row, &node) in self.samples.iter().enumerate() {
            // A delta can be negative, so the order is known only after summing.
            micros += self.time_deltas[row].0;
            let time = Time::from_millis(micros / 1e3);
            if time.is_none() {
                let delta = Column::new("timeDeltas", &self.time_deltas).quote(row);
                bail!("{delta} is not a possible time");
            }
            let line = self.lines.get(row).and_then(|line| line.small()).filter(|&line| line > 0);
            ticks.push(Tick { node: tree.row(node)?, line, time, weight: 0.0 });
        }
        ticks.sort_by_key(|tick| tick.time);
        let mut next = self.end(&ticks)?;
        for tick in ticks.iter_mut().rev() {
            let time = tick.time.unwrap_or_default();
            tick.weight = (std::mem::replace(&mut next, time) - time).millis();
        }
        Ok(self.with_lines(&tree, &ticks, profile))
    }

    /// Where the file gives no usable end, the last sample lasts as long as the average one.
    fn end(&self, ticks: &[Tick]) -> Result<Time> {
        let [first, last] =
            [ticks.first(), ticks.last()].map(|it| it.and_then(|it| it.time).unwrap_or_default());
        let average = Time((last - first).0 / (ticks.len() as i64 - 1).max(1));
        let recorded = Time::from_millis(self.end_time.0 / 1e3).filter(|&end| end >= last);
        match recorded.filter(|_| self.start_time.get().is_some()) {
            Some(end) if end - last > limits::TIME_SPAN => {
                bail!("its endTime passes the limit on the time span (one year)")
            }
            end => Ok(end.unwrap_or(last + average)),
        }
    }

    pub fn hit_counts(&self, profile: &mut Profile) -> Result<Samples> {
        let tree = CallTree::new(&self.nodes, profile)?;
        let ticks = self.nodes.iter().enumerate().filter_map(|(node, raw)| {
            let weight = f64::from(raw.hit_count.small().filter(|&hits| hits > 0)?);
            Some(Tick { node, line: None, time: None, weight })
        });
        Ok(self.with_lines(&tree, &ticks.collect::<Vec<_>>(), profile))
    }

    pub fn remark_on_lines(&self) -> Option<String> {
        let remark = "V8 counts hits for each line but not when they fell, so the self weight of \
                      each call path is shared among its lines by their hits. A sample weighs the \
                      time until the next, so one pause can make a line look hot.";
        self.nodes.iter().any(|node| node.position_ticks.is_some()).then(|| remark.to_owned())
    }

    fn with_lines(&self, tree: &CallTree, ticks: &[Tick], profile: &mut Profile) -> Samples {
        let mut unplaced = vec![0.0; self.nodes.len()];
        for tick in ticks.iter().filter(|tick| tick.line.is_none()) {
            unplaced[tick.node] += tick.weight;
        }
        let mut shares: Vec<_> = (self.nodes.iter().zip(unplaced))
            .map(|(node, weight)| {
                LineShares::new(node.position_ticks.as_deref().unwrap_or_default(), weight)
            })
            .collect();
        let mut samples = Samples::default();
        for tick in ticks {
            let mut credit = |line, weight| {
                samples.push(tree.stack(tick.node, line, profile), tick.time, weight)
            };
            match tick.line {
                Some(_) => credit(tick.line, tick.weight),
                None => shares[tick.node].deal(tick.weight, credit),
            }
        }
        samples
    }
}
