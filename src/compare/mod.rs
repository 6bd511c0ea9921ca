//! What changed since a baseline.

mod baseline;
mod matching;
mod noise;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

pub use baseline::Baseline;

use self::baseline::Function;
use self::noise::Noise;
use crate::analysis::Analysis;
use crate::listing::line_hash;
use crate::profile::{FunctionId, Position, Profile};
use crate::source::Sources;

pub struct Comparison {
    /// The baseline's total and this run's.
    pub totals: (f64, f64),
    pub noise: Noise,
    /// By the size of the change in self share, those beyond noise first.
    pub changes: Vec<Change>,
    /// Each current function's index in `changes`.
    by_function: FxHashMap<FunctionId, usize>,
    /// For each node of the analysis's flame graph, if the baseline has stacks.
    pub flame: Option<Vec<Option<Shift>>>,
    /// `--fail-on-regression`.
    pub gate: Option<f64>,
}

pub struct Change {
    /// None for a function that has vanished, and for a library's unnamed code.
    pub function: Option<FunctionId>,
    pub name: String,
    pub file: Option<String>,
    pub presence: Presence,
    pub own: Shift,
    pub total: Shift,
    /// Before and after, as in the summary JSON.
    pub verdicts: (Option<String>, Option<String>),
    /// The share of each tier before and after, if they differ beyond noise.
    pub tiers: Option<[Vec<(String, f64)>; 2]>,
    /// By current line, the change in total. Empty unless the source is the same.
    pub lines: BTreeMap<Position, Shift>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Both,
    New,
    Vanished,
}

/// One figure in both runs.
#[derive(Clone, Copy)]
pub struct Shift {
    pub before: f64,
    pub after: f64,
    pub share_before: f64,
    pub share_after: f64,
    pub is_noise: bool,
}

impl Shift {
    /// The change of the share, in percentage points.
    pub fn points(&self) -> f64 {
        (self.share_after - self.share_before) * 100.0
    }
}

impl std::fmt::Display for Change {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (name, own) = (crate::text::abridged(&self.name, 200), &self.own);
        let [before, after] = [own.share_before, own.share_after].map(crate::text::percent);
        write!(
            out,
            "the self share of {name} went from {before} to {after} ({:+.1} points)",
            own.points()
        )?;
        // A share also rises when something else gets faster.
        match own.after / own.before - 1.0 {
            growth if growth.is_finite() => {
                write!(out, "; its self weight changed by {:+.0}%", growth * 100.0)
            }
            _ => Ok(()),
        }
    }
}

impl Comparison {
    pub fn of(&self, function: FunctionId) -> Option<&Change> {
        Some(&self.changes[*self.by_function.get(&function)?])
    }

    /// The functions that fail the gate.
    pub fn regressions(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| {
            !change.own.is_noise && self.gate.is_some_and(|most| change.own.points() > most)
        })
    }
}

/// Where a path of the current tree leads in the baseline's.
#[derive(Clone, Copy)]
struct Counterpart {
    /// None for the empty path.
    node: Option<usize>,
    is_found: bool,
    /// The most that the path could weigh there, if it is not found.
    hidden: f64,
}

struct Comparer<'a> {
    profile: &'a Profile,
    analysis: &'a Analysis,
    sources: &'a Sources,
    scales: (f64, f64),
    noise: Noise,
}

/// `current` is this run in the form of a baseline.
pub fn compare(
    run: (&Profile, &Analysis, &Sources),
    current: &Baseline,
    baseline: &Baseline,
    gate: Option<f64>,
) -> Comparison {
    let (profile, analysis, sources) = run;
    let samples = |run: &Baseline| run.sample_count.unwrap_or(run.scale());
    let tests = current.functions.iter().filter(|function| function.own != 0.0).count();
    let noise = Noise::new((samples(baseline), samples(current)), tests);
    let comparer =
        Comparer { profile, analysis, sources, scales: (baseline.scale(), current.scale()), noise };
    let pairs = matching::pair(&current.functions, &baseline.functions);

    let (mut changes, mut is_paired) = (Vec::new(), vec![false; baseline.functions.len()]);
    let is_named = |function: &Function| matching::unnamed_library(function).is_none();
    for ((now, row), pair) in current
        .functions
        .iter()
        .zip(&analysis.functions)
        .zip(&pairs)
        .filter(|((now, _), _)| is_named(now))
    {
        pair.inspect(|&index| is_paired[index] = true);
        changes.push(comparer.change(
            Some(row.id),
            pair.map(|index| &baseline.functions[index]),
            Some(now),
        ));
    }
    let vanished = baseline
        .functions
        .iter()
        .zip(is_paired)
        .filter(|(then, is_paired)| !is_paired && is_named(then));
    changes.extend(vanished.map(|(then, _)| comparer.change(None, Some(then), None)));
    changes.extend(
        unnamed_code(baseline, current)
            .values()
            .map(|[then, now]| comparer.change(None, then.as_ref(), now.as_ref())),
    );
    let size = |change: &Change| (change.own.points().abs(), change.total.points().abs());
    let rank = |change: &Change| (change.own.is_noise, change.total.is_noise);
    changes.sort_by(|a, b| {
        (a.own.is_noise.cmp(&b.own.is_noise))
            .then(size(b).0.total_cmp(&size(a).0))
            .then(rank(a).cmp(&rank(b)))
            .then(size(b).1.total_cmp(&size(a).1))
    });
    Comparison {
        totals: (baseline.total, current.total),
        noise,
        by_function: changes
            .iter()
            .enumerate()
            .filter_map(|(index, change)| Some((change.function?, index)))
            .collect(),
        changes,
        flame: comparer.flame(current, baseline, &pairs),
        gate,
    }
}

/// For each library, its unnamed code in the baseline and now. Totals cannot be added, so they are self too.
fn unnamed_code(
    baseline: &Baseline,
    current: &Baseline,
) -> BTreeMap<String, [Option<Function>; 2]> {
    let mut libraries: BTreeMap<String, [Option<Function>; 2]> = BTreeMap::new();
    for (side, run) in [baseline, current].into_iter().enumerate() {
        for function in run.functions.iter().filter(|function| function.own != 0.0) {
            let Some(library) = matching::unnamed_library(function) else { continue };
            let sum = libraries.entry(matching::stable_file_name(library)).or_default()[side]
                .get_or_insert_with(|| Function {
                    name: format!("(unnamed code in {library})"),
                    ..Function::default()
                });
            let (own, size) = (function.sample_weight.own, function.own.abs());
            let grain =
                (sum.sample_weight.own * sum.own.abs() + own * size) / (sum.own.abs() + size);
            sum.sample_weight = baseline::SampleWeight { own: grain, total: grain };
            sum.own += function.own;
            sum.total += function.own;
        }
    }
    libraries
}

impl Comparer<'_> {
    /// `grain` is how heavy the samples behind the figures are. Heavy ones are few, and prove less.
    fn shift(&self, before: f64, after: f64, grain: f64) -> Shift {
        let (m, n) = self.noise.samples;
        let noise = Noise {
            samples: (m.min(self.scales.0 / grain), n.min(self.scales.1 / grain)),
            ..self.noise
        };
        let share = |weight: f64, scale: f64| if weight == 0.0 { 0.0 } else { weight / scale };
        let (share_before, share_after) =
            (share(before, self.scales.0), share(after, self.scales.1));
        Shift {
            before,
            after,
            share_before,
            share_after,
            is_noise: noise.explains(share_before, share_after),
        }
    }

    fn change(
        &self,
        function: Option<FunctionId>,
        then: Option<&Function>,
        now: Option<&Function>,
    ) -> Change {
        let absent = Function::default();
        let (before, after, either) =
            (then.unwrap_or(&absent), now.unwrap_or(&absent), now.or(then).unwrap_or(&absent));
        let grain = before.sample_weight.total.max(after.sample_weight.total);
        Change {
            function,
            name: either.name.clone(),
            file: either.file.clone().or(either.library.clone()),
            presence: if then.is_none() {
                Presence::New
            } else if now.is_none() {
                Presence::Vanished
            } else {
                Presence::Both
            },
            own: self.shift(
                before.own,
                after.own,
                before.sample_weight.own.max(after.sample_weight.own),
            ),
            total: self.shift(before.total, after.total, grain),
            verdicts: (before.verdict.clone(), after.verdict.clone()),
            tiers: self.tiers(before, after),
            lines: function
                .zip(then)
                .and_then(|(function, then)| self.lines(function, then, grain))
                .unwrap_or_default(),
        }
    }

    fn tiers(&self, before: &Function, after: &Function) -> Option<[Vec<(String, f64)>; 2]> {
        let tiers = [before.tiers.get("nearest")?, after.tiers.get("nearest")?];
        let sums = tiers.map(|tiers| tiers.values().sum::<f64>());
        // The shares of tiers rest on this function's samples alone.
        let samples = (
            self.noise.samples.0 * sums[0] / self.scales.0,
            self.noise.samples.1 * sums[1] / self.scales.1,
        );
        let noise = Noise { samples, ..self.noise };
        let share = |side: usize, tier: &String| {
            tiers[side].get(tier).map_or(0.0, |weight| weight / sums[side])
        };
        let differs = tiers
            .iter()
            .flat_map(|tiers| tiers.keys())
            .any(|tier| !noise.explains(share(0, tier), share(1, tier)));
        differs.then(|| {
            [0, 1].map(|side| {
                tiers[side].keys().map(|tier| (tier.clone(), share(side, tier))).collect()
            })
        })
    }

    /// The source counts as the same if every line that the baseline sampled reads as it did, at
    /// the same distance from the definition.
    fn lines(
        &self,
        function: FunctionId,
        then: &Function,
        grain: f64,
    ) -> Option<BTreeMap<Position, Shift>> {
        let (detail, definition) =
            (self.analysis.detail(function)?, self.profile.functions[function].definition);
        let moved = i64::from(definition.line.unwrap_or(0))
            - i64::from(then.line.or(definition.line).unwrap_or(0));
        let mut before = BTreeMap::new();
        for (line, number) in then
            .lines
            .iter()
            .filter(|line| line.file == then.file)
            .filter_map(|line| Some((line, line.line?)))
        {
            let position = Position::new(
                definition.source,
                u32::try_from(i64::from(number) + moved).ok(),
                None,
            );
            (*line.text_hash.as_ref()? == line_hash(self.profile, self.sources, position)?)
                .then_some(())?;
            before.insert(position, line.total);
        }
        let now = detail
            .lines
            .keys()
            .filter(|position| position.source == definition.source && position.line.is_some());
        let shift = |position: &Position| {
            let after = detail.lines.get(position).map_or(0.0, |line| line.cost.total);
            (*position, self.shift(before.get(position).copied().unwrap_or(0.0), after, grain))
        };
        (!before.is_empty()).then(|| before.keys().chain(now).map(shift).collect())
    }

    /// Follows each path of the current tree in the baseline's.
    fn flame(
        &self,
        current: &Baseline,
        baseline: &Baseline,
        pairs: &[Option<usize>],
    ) -> Option<Vec<Option<Shift>>> {
        let (tree, earlier) = (current.tree.as_ref()?, baseline.tree.as_ref()?);
        let (mut children, mut path) = (FxHashMap::default(), Vec::new());
        for (index, node) in earlier.iter().enumerate() {
            path.truncate(node.depth);
            children.insert((path.last().copied(), node.function), index);
            path.push(index);
        }
        let by_name: FxHashMap<&str, usize> = baseline
            .functions
            .iter()
            .enumerate()
            .map(|(index, function)| (&*function.name, index))
            .collect();
        let mut path = vec![Counterpart { node: None, is_found: true, hidden: 0.0 }];
        let shifts = tree.iter().map(|node| {
            path.truncate(node.depth + 1);
            let Counterpart { node: parent, is_found, hidden } = path[node.depth];
            let parent = is_found.then_some(parent);
            let is_unnamed =
                |row: usize| matching::unnamed_library(&current.functions[row]).is_some();
            let function = node.function.and_then(|row| {
                if is_unnamed(row) {
                    by_name.get(&*current.functions[row].name).copied()
                } else {
                    pairs[row]
                }
            });
            let found = parent
                .zip(function)
                .and_then(|(parent, function)| children.get(&(parent, Some(function))))
                .copied();
            let folded = parent.map_or(hidden, |parent| {
                children.get(&(parent, None)).map_or(0.0, |&index| earlier[index].total)
            });
            // Below an address that cannot be matched, nothing is known.
            let hidden = if function.is_none() && node.function.is_some_and(is_unnamed) {
                f64::INFINITY
            } else {
                folded
            };
            path.push(Counterpart { node: found, is_found: found.is_some(), hidden });
            let grain = |run: &Baseline, index: Option<usize>| {
                index.map_or(0.0, |index| run.functions[index].sample_weight.total)
            };
            let grain = grain(baseline, function).max(grain(current, node.function));
            let shift =
                self.shift(found.map_or(0.0, |index| earlier[index].total), node.total, grain);
            let is_certain = found.is_some()
                || (hidden.is_finite() && hidden / self.scales.0 < shift.share_after / 10.0);
            (node.function.is_some() && is_certain).then_some(shift)
        });
        Some(shifts.collect())
    }
}
