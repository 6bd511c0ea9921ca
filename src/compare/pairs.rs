//! The functions of both sides, each with its counterpart.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::cost::BothCosts;
use super::matching::{stable_file_name, unnamed_library};
use super::noise::Series;
use crate::summary::{Function, RunWeights, SampleWeight, Summary};

/// A library whose share of unnamed code differs by more has symbols on one side only.
const MOST_OF_IT: f64 = 0.5;

pub struct Pairs<'a> {
    pub all: Vec<Pair<'a>>,
    /// The libraries that only one side has symbols for. Each is compared as a whole.
    pub lopsided: BTreeSet<String>,
    /// For each pair, the indexes of its callers on either side.
    callers: FxHashMap<usize, BTreeSet<usize>>,
    absent: Function,
}

pub struct Pair<'a> {
    /// Its index in the current summary.
    pub row: Option<usize>,
    sides: [Option<Side<'a>>; 2],
}

type Side<'a> = Cow<'a, Function>;

impl Pair<'_> {
    /// Before and after.
    pub fn sides(&self) -> [Option<&Function>; 2] {
        self.sides.each_ref().map(Option::as_deref)
    }
}

impl<'a> Pairs<'a> {
    /// `matches` has each current function's index in the baseline.
    pub fn new(sides: [&'a Summary; 2], matches: &[Option<usize>]) -> Self {
        let lopsided = lopsided(sides);
        let is_summed = |function: &Function| {
            let library = function.library.as_deref().filter(|_| !lopsided.is_empty());
            unnamed_library(function).is_some()
                || library.is_some_and(|it| lopsided.contains(&stable_file_name(it)))
        };
        let mut unmatched = Vec::from_iter((0..sides[0].functions.len()).map(Some));
        let mut rows = Vec::from_iter(
            matches
                .iter()
                .enumerate()
                .map(|(row, it)| [it.and_then(|at| unmatched[at].take()), Some(row)]),
        );
        rows.extend(unmatched.into_iter().flatten().map(|row| [Some(row), None]));
        for (side, row) in rows.iter_mut().flat_map(|it| it.iter_mut().enumerate()) {
            row.take_if(|&mut row| is_summed(&sides[side].functions[row]));
        }
        rows.retain(|it| *it != [None; 2]);
        let pair = |rows: &[Option<usize>; 2]| Pair {
            row: rows[1],
            sides: [0, 1].map(|side| Some(Cow::Borrowed(&sides[side].functions[rows[side]?]))),
        };
        let sums = library_sums(sides, &is_summed, &lopsided).into_values();
        let sums = sums.map(|sums| Pair { row: None, sides: sums.map(|it| it.map(Cow::Owned)) });
        let all = rows.iter().map(pair).chain(sums).collect();
        Self { all, callers: callers(sides, &rows), lopsided, absent: Function::default() }
    }

    /// A function without weight stands for one that a side lacks.
    pub fn filled(&self) -> impl Iterator<Item = [&Function; 2]> {
        self.all.iter().map(|pair| pair.sides().map(|it| it.unwrap_or(&self.absent)))
    }

    /// The self cost of each pair in each run.
    pub fn own_series(&self, costs: &BothCosts) -> Vec<Series> {
        self.filled()
            .map(|it| costs.series(it.map(|it| &*it.runs.own), sample_weight(it).own))
            .collect()
    }

    pub fn callers(&self, pair: usize) -> Vec<usize> {
        self.callers.get(&pair).into_iter().flatten().copied().collect()
    }
}

/// The larger of the two sides' sample weights, which assumes the most noise.
pub fn sample_weight(sides: [&Function; 2]) -> SampleWeight {
    let [was, is] = sides.map(|it| it.sample_weight.unwrap_or_default());
    SampleWeight { own: was.own.max(is.own), total: was.total.max(is.total) }
}

fn callers(sides: [&Summary; 2], rows: &[[Option<usize>; 2]]) -> FxHashMap<usize, BTreeSet<usize>> {
    let mut callers = FxHashMap::<_, BTreeSet<_>>::default();
    for (side, summary) in sides.into_iter().enumerate() {
        let pairs = FxHashMap::from_iter(
            rows.iter().enumerate().filter_map(|(pair, it)| Some((it[side]?, pair))),
        );
        let mut path: Vec<Option<usize>> = Vec::new();
        for node in summary.tree.iter().flatten() {
            path.truncate(node.depth);
            let pair = node.function.and_then(|row| pairs.get(&row).copied());
            if let (Some(pair), Some(&Some(caller))) = (pair, path.last()) {
                callers.entry(pair).or_default().insert(caller);
            }
            path.push(pair);
        }
    }
    callers
}

/// As when the baseline's binary was rebuilt in place, and no longer matches its recording.
fn lopsided(sides: [&Summary; 2]) -> BTreeSet<String> {
    let unnamed_shares = sides.map(|summary| {
        let mut weights = FxHashMap::<&str, [f64; 2]>::default();
        for function in &summary.functions {
            let Some(library) = &function.library else { continue };
            weights.entry(library).or_default()
                [usize::from(unnamed_library(function).is_some())] += function.own.abs();
        }
        let least = summary.scale() / 100.0;
        let shares = weights.into_iter().filter(|(_, [named, unnamed])| named + unnamed >= least);
        BTreeMap::from_iter(
            shares.map(|(name, [named, unnamed])| {
                (stable_file_name(name), unnamed / (named + unnamed))
            }),
        )
    });
    let [before, after] = unnamed_shares;
    let differs = |(name, share): &(String, f64)| {
        after.get(name).is_some_and(|it| (it - share).abs() > MOST_OF_IT)
    };
    before.into_iter().filter(differs).map(|(name, _)| name).collect()
}

/// For each library, the sum of the functions that cannot be matched. Addresses call each other,
/// so their totals cannot be added, and the self weight stands for the total too.
fn library_sums(
    sides: [&Summary; 2],
    is_summed: &dyn Fn(&Function) -> bool,
    lopsided: &BTreeSet<String>,
) -> BTreeMap<String, [Option<Function>; 2]> {
    let mut libraries: BTreeMap<String, [Option<Function>; 2]> = BTreeMap::new();
    for (side, summary) in sides.into_iter().enumerate() {
        for function in summary.functions.iter().filter(|it| it.own != 0.0 && is_summed(it)) {
            let library = function.library.as_deref().unwrap_or_default();
            let key = stable_file_name(library);
            let part = if lopsided.contains(&key) { "all" } else { "unnamed" };
            let sum = libraries.entry(key).or_default()[side].get_or_insert_with(|| Function {
                name: format!("({part} code in {library})"),
                runs: RunWeights::zero(summary.runs.len()),
                ..Function::default()
            });
            let group = |it: &Function| {
                let own = it.sample_weight.unwrap_or_default().own;
                (SampleWeight { own, total: own }, [it.own; 2])
            };
            sum.sample_weight = Some(SampleWeight::pooled([group(sum), group(function)]));
            sum.own += function.own;
            sum.total = sum.own;
            sum.runs.own.iter_mut().zip(&function.runs.own).for_each(|(sum, own)| *sum += own);
            sum.runs.total.clone_from(&sum.runs.own);
        }
    }
    libraries
}
