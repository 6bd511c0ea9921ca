//! The stacks and samples in compact form, from which the page counts a selection.
//!
//! The data is a list of named columns, which `static/model.js` reads. A *record* is the samples
//! that share a stack, a thread and a step of time. Numbers are LEB128, and an id is its index plus
//! one, so that 0 can mean none.
//!
//! Where there are too many records, samples are drawn at even steps of weight, in the order of
//! their stacks. The weight at or below any stack is then off by less than one such step.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Analysis;
use super::activity::{self, Activity};
use crate::profile::{
    Address, FrameId, FunctionId, Id, SourceId, StackId, SymbolId, Table, ThreadId, Tier, Time,
};

/// More would take a browser too long to unpack.
const MOST_NODES: usize = 8_000_000;
const MOST_RECORDS: usize = 3_000_000;
/// Fewer drawn samples would tell nothing, and then none are packed.
const FEWEST_DRAWN: usize = 50;

#[derive(Default)]
pub struct PackedSamples {
    /// Times are whole multiples of this, and a range snaps to them.
    pub step: Time,
    /// The weight that one drawn sample stands for, if not all are here.
    pub quantum: Option<f64>,
    pub records: usize,
    pub columns: Vec<Column>,
    /// What the frames refer to.
    pub functions: BTreeSet<FunctionId>,
    pub sources: BTreeSet<SourceId>,
    pub tiers: Vec<Tier>,
    pub activities: Vec<Activity>,
}

pub struct Column {
    pub name: &'static str,
    pub count: usize,
    /// Whether the values are little-endian doubles.
    pub has_fractions: bool,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Record {
    /// None for samples that do not count. A chart's bars are shares of those too.
    stack: Option<StackId>,
    thread: ThreadId,
    step: u64,
    weight: f64,
}

impl Analysis<'_> {
    /// With at most so many records of samples that count.
    pub fn packed_samples(&self, most: usize) -> PackedSamples {
        let (most, count) = (most.min(MOST_RECORDS), self.charts.index.len());
        let step = self.step(match count {
            _ if most < count.min(MOST_RECORDS) => 1_000,
            ..100_000 => 100_000,
            100_000..2_000_000 => 5_000,
            _ => 1_000,
        });
        let (mut records, quantum) = match self.all_records(step, most) {
            Some(records) => (records, None),
            None if most < FEWEST_DRAWN => (Vec::new(), None),
            None => {
                let quantum = self.scale / most.min(MOST_RECORDS / 10) as f64;
                let quantum = if quantum > 1.0 { quantum.ceil() } else { quantum };
                (self.drawn_records(step, quantum), Some(quantum))
            }
        };
        let mut packed = PackedSamples { step, quantum, records: records.len(), ..<_>::default() };
        if !records.is_empty() {
            records.extend(self.uncounted_records(step, quantum));
        }
        let frames = self.pack_stacks(&records, &mut packed);
        self.pack_frames(&frames, &mut packed);
        pack_records(&records, &mut packed);
        packed
    }

    /// A number from 1 for each instruction that has samples.
    pub fn instruction_numbers(&self) -> FxHashMap<(SymbolId, Address), usize> {
        self.instructions.keys().copied().zip(1..).collect()
    }

    /// A power of ten, of which a chart's buckets are multiples.
    fn step(&self, most_steps: i64) -> Time {
        let (span, cell) = (&self.coverage.span, self.charts.index.grid.cell);
        let step = Time((span.end - span.start).0 / most_steps).min(cell).power_of_ten();
        step.max(Time(1000)).max(self.coverage.resolution)
    }

    fn all_records(&self, step: Time, most: usize) -> Option<Vec<Record>> {
        let (index, mut records) = (&self.charts.index, Vec::new());
        if self.stacks.tree.len() > MOST_NODES {
            return None;
        }
        for stack in self.stacks.tree.ids().filter(|&stack| !index.at(stack).is_empty()) {
            for (sample, origin) in index.at(stack).zip(index.origins(index.at(stack))) {
                add(&mut records, Some(stack), origin, step, index.weight(sample));
            }
            if records.len() > most {
                return None;
            }
        }
        Some(records)
    }

    fn drawn_records(&self, step: Time, quantum: f64) -> Vec<Record> {
        let (index, mut draw, mut drawn) = (&self.charts.index, drawing(Some(quantum)), Vec::new());
        for stack in self.stacks.tree.ids() {
            let weights = index.at(stack).map(|sample| (stack, sample, draw(index.weight(sample))));
            drawn.extend(weights.filter(|&(.., weight)| weight != 0.0));
        }
        let (origins, mut records) = (index.origins(drawn.iter().map(|it| it.1)), Vec::new());
        for ((stack, _, weight), origin) in drawn.into_iter().zip(origins) {
            add(&mut records, Some(stack), origin, step, weight);
        }
        records
    }

    /// For each busy thread and cell of the charts, the weight of the samples that do not count.
    fn uncounted_records(&self, step: Time, quantum: Option<f64>) -> Vec<Record> {
        let (index, mut draw, mut records) = (&self.charts.index, drawing(quantum), Vec::new());
        let all: f64 = index.activity.values().iter().flat_map(|(_, cells)| cells).sum();
        if all <= self.scale * (1.0 + 1e-9) {
            return records;
        }
        let mut left = index.activity.clone();
        for (sample, &cell) in index.cells.iter().enumerate() {
            for thread in index.threads_of(sample..sample + 1) {
                let (first, cells) = &mut left[thread];
                cells[usize::from(cell) - *first] -= index.weight(sample).abs();
            }
        }
        for &thread in &index.busy_threads {
            let (first, cells) = &left[thread];
            for (cell, &weight) in (*first..).zip(cells).filter(|(_, it)| **it > all * 1e-12) {
                let start = index.grid.end_of(cell) - index.grid.cell;
                add(&mut records, None, (thread, start), step, draw(weight));
            }
        }
        records
    }

    /// The stacks that have records and their callers, depth first. Returns their frames in the
    /// order in which they first appear.
    fn pack_stacks(&self, records: &[Record], packed: &mut PackedSamples) -> Vec<FrameId> {
        let tree = &self.stacks.tree;
        let (mut sizes, mut is_kept) =
            (Table::filled(0u32, tree.len()), Table::filled(false, tree.len()));
        for stack in records.iter().filter_map(|record| record.stack) {
            sizes[stack] += 1;
            for stack in tree.ancestry(stack) {
                if std::mem::replace(&mut is_kept[stack], true) {
                    break;
                }
            }
        }
        // How many levels a node's parent lies above the previous node.
        let mut climbs = Column::new("climbs");
        // A node's frame is given by its place among those seen so far under its parent's frame.
        // A new place takes the next of `callees`: how many frames ago it first appeared, or 0 for now.
        let (mut places, mut callees) = (Column::new("places"), Column::new("callees"));
        let mut known_places: FxHashMap<(Option<FrameId>, FrameId), usize> = FxHashMap::default();
        let mut seen_under = vec![0; self.profile.frames.len() + 1];
        let (mut frames, mut numbers) = (Vec::new(), self.profile.frames.map(|_| None));
        let (mut path, kept) = (Vec::new(), || tree.ids().filter(|&stack| is_kept[stack]));
        for stack in kept() {
            let (parent, frame) = (tree.parent(stack), tree.key(stack));
            let climb = path.iter().rev().take_while(|&&above| Some(above) != parent).count();
            path.truncate(path.len() - climb);
            path.push(stack);
            climbs.push(climb as u64);
            let caller = parent.map(|parent| tree.key(parent));
            let seen = &mut seen_under[id(caller) as usize];
            let place = *known_places.entry((caller, frame)).or_insert(*seen);
            places.push(place as u64);
            if place == *seen {
                *seen += 1;
                let number = *numbers[frame].get_or_insert(frames.len());
                callees.push((frames.len() - number) as u64);
                frames.extend((number == frames.len()).then_some(frame));
            }
        }
        // What each stack with records counts as in the timeline.
        let mut series = Column::new("series");
        if self.charts.index.has_times() {
            let activities = activity::of_stacks(&self.stacks);
            for stack in kept().filter(|&stack| sizes[stack] > 0) {
                series.push(place_in(&mut packed.activities, activities[stack]));
            }
        }
        let sizes = Column::of("sizes", kept().map(|stack| sizes[stack].into()));
        packed.columns.extend([climbs, places, callees, sizes, series]);
        frames
    }

    fn pack_frames(&self, frames: &[FrameId], packed: &mut PackedSamples) {
        let (profile, instructions) = (self.profile, self.instruction_numbers());
        let frames = || frames.iter().map(|&frame| &profile.frames[frame]);
        packed.functions = frames().map(|frame| frame.function).collect();
        packed.sources = frames().filter_map(|frame| frame.position.source).collect();
        packed.tiers =
            Vec::from_iter(BTreeSet::from_iter(profile.frames.iter().flat_map(|it| it.1.tier)));
        let tier = |tier| packed.tiers.binary_search(&tier).map_or(0, |place| place as u64 + 1);
        let lines = || frames().map(|frame| super::lines::row_of(frame.position));
        let codes = || frames().map(|it| it.code.and_then(|it| Some((it.symbol?, it.address))));
        let instruction =
            |code: Option<_>| code.and_then(|it| instructions.get(&it)).map_or(0, |&it| it as u64);
        let columns = [
            Column::of("function", frames().map(|it| self.rows[it.function].unwrap_or(0) as u64)),
            Column::of("file", lines().map(|line| id(line.source))),
            Column::of("line", lines().map(|it| it.line.unwrap_or(0).into())),
            Column::of("column", frames().map(|it| it.position.column.unwrap_or(0).into())),
            Column::of("isAssumed", frames().map(|it| it.position_assumed.into())),
            Column::of("isInlined", frames().map(|it| (it.inline_depth > 0).into())),
            Column::of("library", frames().map(|frame| id(profile.library_of(frame)))),
            Column::of("symbol", codes().map(|code| id(code.map(|it| it.0)))),
            Column::of("instruction", codes().map(instruction)),
            Column::of("category", frames().map(|frame| id(frame.category))),
            Column::of("tier", frames().map(|frame| frame.tier.map_or(0, tier))),
        ];
        packed.columns.extend(columns);
    }
}

/// A record's step is given less that of the previous record of the same stack and thread.
fn pack_records(records: &[Record], packed: &mut PackedSamples) {
    let runs = records.chunk_by(|a, b| (a.stack, a.thread) == (b.stack, b.thread));
    let steps = runs.flat_map(|run| {
        run.iter().scan(0, |previous, it| Some(it.step - std::mem::replace(previous, it.step)))
    });
    let weights = || records.iter().map(|record| record.weight);
    let weights = match weights().all(|it| it.fract() == 0.0 && (0.0..1e15).contains(&it)) {
        true => Column::of("weights", weights().map(|weight| weight as u64)),
        false => Column {
            name: "weights",
            count: records.len(),
            has_fractions: true,
            bytes: weights().flat_map(f64::to_le_bytes).collect(),
        },
    };
    let threads = Column::of("threads", records.iter().map(|it| it.thread.index() as u64));
    packed.columns.extend([threads, Column::of("steps", steps), weights]);
}

/// One stack's samples come by thread and time, so those of one record are neighbours.
fn add(
    records: &mut Vec<Record>,
    stack: Option<StackId>,
    (thread, time): (ThreadId, Time),
    step: Time,
    weight: f64,
) {
    let step = (time.0 / step.0) as u64;
    match records.last_mut() {
        _ if weight == 0.0 => {}
        // Opposite signs stay apart, because shares are of the sum without signs.
        Some(last)
            if (last.stack, last.thread, last.step) == (stack, thread, step)
                && (last.weight < 0.0) == (weight < 0.0) =>
        {
            last.weight += weight
        }
        _ => records.push(Record { stack, thread, step, weight }),
    }
}

/// Rounds each weight to whole quanta, and carries what is left over to the next.
fn drawing(quantum: Option<f64>) -> impl FnMut(f64) -> f64 {
    let mut carried = 0.0;
    move |weight| {
        let Some(quantum) = quantum else { return weight };
        carried += weight.abs();
        let drawn = (carried / quantum + 0.5).floor() * quantum;
        carried -= drawn;
        drawn.copysign(weight)
    }
}

fn id(id: Option<impl Id>) -> u64 {
    id.map_or(0, |id| id.index() as u64 + 1)
}

fn place_in<T: PartialEq>(list: &mut Vec<T>, value: T) -> u64 {
    let place = list.iter().position(|it| *it == value).unwrap_or(list.len());
    list.extend((place == list.len()).then_some(value));
    place as u64
}

impl Column {
    fn new(name: &'static str) -> Self {
        Self { name, count: 0, has_fractions: false, bytes: Vec::new() }
    }

    fn of(name: &'static str, numbers: impl Iterator<Item = u64>) -> Self {
        let mut column = Self::new(name);
        numbers.for_each(|number| column.push(number));
        column
    }

    fn push(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
        self.count += 1;
    }
}
