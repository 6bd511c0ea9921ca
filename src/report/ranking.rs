//! Which functions get a page or a row, in which order, and which only pass their time on.

use crate::analysis::{Analysis, Cost, Detail, Edge, FunctionRow};
use crate::options::Pages;
use crate::profile::{FunctionId, Owner, TOP_LEVEL, Table};

/// With fewer pages, their order by self and total decides alone.
const MANY_PAGES: usize = 100;
const WORTH_OF_TOTAL: f64 = 0.005;
/// A reader who follows the time down from the top has to choose at such a function.
const WORTH_OF_FORK: f64 = 0.2;
/// Compiled code leaves its self weight to what it inlines, so the program's own has little.
const WORTH_OF_OWN_CODE: f64 = 0.2;
/// A wrapper keeps at most this share of its total, and that of the profile.
const OWN_OF_TOTAL: f64 = 0.05;
const OWN_OF_PROFILE: f64 = 0.01;
/// One callee gets at least this share of a wrapper's total.
const PASSED_ON: f64 = 0.75;

/// The functions that get a page, the most important first.
pub struct Details {
    pub all: Vec<Detail>,
    places: Table<FunctionId, Option<usize>>,
}

impl Details {
    /// What the first screen names comes first. A function that only passes its time on has little to show.
    pub fn new(analysis: &Analysis, details: Vec<Detail>) -> Self {
        let (profile, hot) = (analysis.profile, Vec::from_iter(of_hot_lines(analysis)));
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
            (hot.contains(&id), own + of_calls)
        };
        let mut ranked = Vec::from_iter(details.into_iter().map(|detail| (worth(&detail), detail)));
        ranked.sort_by(|(a, _), (b, _)| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
        let all = Vec::from_iter(ranked.into_iter().map(|(_, detail)| detail));
        let mut places = profile.functions.map(|_| None);
        all.iter().enumerate().for_each(|(place, detail)| places[detail.function] = Some(place));
        Self { all, places }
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

/// The functions that get a page. Those of the hot lines take the last places if they have none.
pub fn paged(analysis: &Analysis, pages: Pages) -> Vec<FunctionId> {
    let most = if let Pages::Top(most) = pages { most } else { usize::MAX };
    let rows = rank(&analysis.functions).take(most);
    let mut paged = Vec::from_iter(rows.map(|row| analysis.functions[row].id));
    let places = paged.len();
    for function in of_hot_lines(analysis) {
        if places >= MANY_PAGES && !paged.contains(&function) {
            paged.insert(0, function);
        }
    }
    paged.truncate(places);
    paged
}

/// So many of the functions, and the others, both by falling total.
pub fn hottest<'a>(
    analysis: &'a Analysis,
    count: usize,
) -> (Vec<&'a FunctionRow>, Vec<&'a FunctionRow>) {
    let functions = &analysis.functions;
    let mut is_kept = vec![count >= functions.len(); functions.len()];
    if is_kept.contains(&false) {
        rank(functions).take(count).for_each(|row| is_kept[row] = true);
    }
    let mut is_kept = is_kept.into_iter();
    functions.iter().partition(|_| is_kept.next().unwrap_or(false))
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
