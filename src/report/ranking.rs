//! Which functions get a page or a row, in which order, and which only pass their time on.

use indexmap::IndexSet;

use crate::analysis::{Analysis, Cost, Detail, Edge, Finding, FunctionRow};
use crate::options::Pages;
use crate::profile::{FunctionId, Owner, TOP_LEVEL, Table};

/// With fewer pages, their order by self and total decides alone.
const MANY_PAGES: usize = 100;
/// The essential pages hold this share of the program's own time, unless that takes more of them.
const ESSENTIAL_SHARE: f64 = 2.0 / 3.0;
const MOST_ESSENTIAL: usize = 12;
/// So many functions of each other metric are sure of a page.
const OF_OTHER_METRIC: usize = 10;
const WORTH_OF_TOTAL: f64 = 0.005;
/// A reader who follows the time down from the top has to choose at such a function.
const WORTH_OF_FORK: f64 = 0.2;
/// Compiled code leaves its self weight to what it inlines, so the program's own has little.
const WORTH_OF_OWN_CODE: f64 = 0.2;
/// What a share of another metric is worth, beside the same share of the main one.
const WORTH_OF_OTHER_METRIC: f64 = 0.25;
/// A wrapper keeps at most this share of its total, and that of the profile.
const OWN_OF_TOTAL: f64 = 0.05;
pub const OWN_OF_PROFILE: f64 = 0.01;
/// One callee gets at least this share of a wrapper's total.
const PASSED_ON: f64 = 0.75;

/// The functions that get a page, the most important first.
pub struct Details {
    pub all: Vec<Detail>,
    /// So many of the first hold most of the time of the program's own code.
    pub essential: usize,
    places: Table<FunctionId, Option<usize>>,
}

impl Details {
    /// The essential ones come first, then what the first screen names.
    /// A function that only passes its time on has little to show.
    pub fn new(analysis: &Analysis, details: Vec<Detail>) -> Self {
        let (profile, hot) = (analysis.profile, Vec::from_iter(of_hot_lines(analysis)));
        let essential = essential(analysis, &details);
        let others = Vec::from_iter(analysis.other_function_costs());
        let worth = |&Detail { function: id, cost, ref callees, .. }: &Detail| {
            let verdict = analysis.function(id).and_then(|row| row.verdict);
            let own = cost.own.abs().max(verdict.map_or(0.0, |verdict| verdict.weight));
            let is_own = profile.classes[id].owner == Owner::Program
                && profile.functions[id].definition.source.is_some()
                && !profile.is_javascript(id);
            let heaviest = callees.iter().find(|callee| callee.function != id);
            let (total, passed_on) = (cost.total.abs(), heaviest.map_or(0.0, |it| it.total.abs()));
            let of_calls = match is_own {
                true => total * WORTH_OF_OWN_CODE,
                false => {
                    total * WORTH_OF_TOTAL + (total - passed_on - own).max(0.0) * WORTH_OF_FORK
                }
            };
            let elsewhere = others.iter().map(|(costs, scale)| costs[id].own.abs() / scale);
            let elsewhere = elsewhere.fold(0.0, f64::max) * analysis.scale * WORTH_OF_OTHER_METRIC;
            ((essential.contains(&id), hot.contains(&id)), (own + of_calls).max(elsewhere))
        };
        let mut ranked = Vec::from_iter(details.into_iter().map(|detail| (worth(&detail), detail)));
        ranked.sort_by(|(a, _), (b, _)| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        let all = Vec::from_iter(ranked.into_iter().map(|(_, detail)| detail));
        let mut places = profile.functions.map(|_| None);
        all.iter().enumerate().for_each(|(place, detail)| places[detail.function] = Some(place));
        Self { all, essential: essential.len(), places }
    }

    /// The function's index in `all`.
    pub fn place(&self, function: FunctionId) -> Option<usize> {
        self.places[function]
    }

    pub fn of(&self, function: FunctionId) -> Option<&Detail> {
        Some(&self.all[self.place(function)?])
    }

    /// Whether a function only passes its time on. Those crowd the top of a table that is sorted by
    /// total. The last function before a runtime or another library is none: it is the one to change.
    pub fn is_wrapper(&self, analysis: &Analysis, row: &FunctionRow) -> bool {
        let (profile, own, total) = (analysis.profile, row.cost.own.abs(), row.cost.total.abs());
        if own > total * OWN_OF_TOTAL || analysis.share(own) > OWN_OF_PROFILE {
            return false;
        }
        let mut callees = self.of(row.id).into_iter().flat_map(|detail| &detail.callees);
        let passes_on = |callee: &Edge| {
            let class = profile.classes[callee.function];
            // A script reaches the scripts that it loads through the runtime.
            let is_loader = profile.function_name(row.id) == TOP_LEVEL;
            callee.total.abs() >= total * PASSED_ON
                && profile.functions[row.id].library == profile.functions[callee.function].library
                && (class.starts_runtime || is_loader || class.owner != Owner::Runtime)
        };
        profile.classes[row.id].owner == Owner::Runtime
            || callees.find(|callee| callee.function != row.id).is_some_and(passes_on)
    }
}

fn essential(analysis: &Analysis, details: &[Detail]) -> Vec<FunctionId> {
    let weights = analysis.program_weights();
    let mut functions = Vec::from_iter(details.iter().map(|detail| detail.function));
    functions.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    let mut lacking = weights.values().iter().sum::<f64>() * ESSENTIAL_SHARE;
    let needed = functions.into_iter().take(MOST_ESSENTIAL).take_while(|&function| {
        lacking -= weights[function];
        weights[function] > 0.0 && lacking + weights[function] > 0.0
    });
    needed.collect()
}

/// The functions that get a page. Those that the first screen names, and the heaviest of each other
/// metric, take the last places if they have none.
pub fn paged(analysis: &Analysis, findings: &[Finding], pages: Pages) -> Vec<FunctionId> {
    let most = if let Pages::Top(most) = pages { most } else { usize::MAX };
    let ranked = rank(&analysis.functions).map(|row| analysis.functions[row].id);
    let others = analysis.functions_without_row().iter().copied();
    let mut paged = Vec::from_iter(ranked.chain(others).take(most));
    let places = paged.len();
    let named = of_hot_lines(analysis).chain(findings.iter().filter_map(Finding::function));
    let is_sampled = |&id: &FunctionId| analysis.rows[id].is_some();
    let wanted = named.filter(is_sampled).chain(heaviest_in_other_metrics(analysis));
    let wanted = IndexSet::<_>::from_iter(wanted);
    if places >= MANY_PAGES && wanted.iter().any(|function| !paged.contains(function)) {
        paged.retain(|function| !wanted.contains(function));
        paged.splice(..0, wanted);
        paged.truncate(places);
    }
    paged
}

/// The functions with most self weight in each metric beside the main one.
fn heaviest_in_other_metrics(analysis: &Analysis) -> Vec<FunctionId> {
    let of_metrics = analysis.other_function_costs().flat_map(|(costs, scale)| {
        let weights = costs.iter().map(|(id, cost)| (id, cost.own.abs()));
        let mut heavy = Vec::from_iter(weights.filter(|it| it.1 > scale * OWN_OF_PROFILE));
        heavy.sort_by(|a, b| b.1.total_cmp(&a.1));
        heavy.into_iter().take(OF_OTHER_METRIC).map(|(id, _)| id)
    });
    of_metrics.collect()
}

/// So many of the functions, by the better of their ranks by self and by total.
pub fn hottest<'a>(analysis: &'a Analysis, count: usize) -> Vec<&'a FunctionRow> {
    let functions = &analysis.functions;
    if count >= functions.len() {
        return functions.iter().collect();
    }
    rank(functions).take(count).map(|row| &functions[row]).collect()
}

/// The rows, by the better of their ranks by self and by total.
fn rank(functions: &[FunctionRow]) -> impl Iterator<Item = usize> {
    let order = |weight: fn(Cost) -> f64| {
        let size = |row: usize| weight(functions[row].cost).abs();
        let mut rows: Vec<usize> = (0..functions.len()).collect();
        rows.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
        rows.into_iter()
    };
    let by_self = order(|cost| cost.own).map(|row| (functions[row].cost.own != 0.0).then_some(row));
    let pairs = by_self.zip(order(|cost| cost.total));
    let mut seen = vec![false; functions.len()];
    pairs
        .flat_map(|(own, total)| own.into_iter().chain([total]))
        .filter(move |&row| !std::mem::replace(&mut seen[row], true))
}

/// Each hot line's own function, and the caller whose code may stand in for it.
fn of_hot_lines(analysis: &Analysis) -> impl Iterator<Item = FunctionId> {
    let lines = analysis.hot_lines.lines.iter();
    lines.flat_map(|line| [line.function].into_iter().chain(line.callers.first().map(|it| it.0)))
}
