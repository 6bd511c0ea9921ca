//! Which functions get a page, and which pages a size limit keeps.

use super::{Cost, Detail, FunctionRow, HotLines, lines};
use crate::Pages;
use crate::profile::{FunctionId, Profile};

const WORTH_OF_TOTAL: f64 = 0.005;
/// A reader who follows the time down from the top has to choose at such a function.
const WORTH_OF_FORK: f64 = 0.2;
/// Compiled code leaves its self weight to what it inlines, so the program's own has little.
const WORTH_OF_OWN_CODE: f64 = 0.2;

/// The rows that get a page, by the better of their ranks by self and by total.
pub fn rank(functions: &[FunctionRow], pages: Pages) -> Vec<usize> {
    let order = |weight: fn(Cost) -> f64| {
        let mut rows: Vec<usize> = (0..functions.len()).collect();
        rows.sort_by(|&a, &b| {
            weight(functions[b].cost).abs().total_cmp(&weight(functions[a].cost).abs())
        });
        rows
    };
    let by_self = order(|cost| cost.own)
        .into_iter()
        .map(|row| Some(row).filter(|&row| functions[row].cost.own != 0.0));
    let alternating = by_self
        .zip(order(|cost| cost.total))
        .flat_map(|(own, total)| own.into_iter().chain([total]));
    let mut seen = vec![false; functions.len()];
    let limit = if let Pages::Top(limit) = pages { limit } else { usize::MAX };
    alternating.filter(|&row| !std::mem::replace(&mut seen[row], true)).take(limit).collect()
}

/// What the first screen names comes first. A function that only passes its time on has little to show.
pub fn by_importance<'a>(
    profile: &Profile,
    details: Vec<Detail>,
    row: impl Fn(FunctionId) -> &'a FunctionRow,
    hot: &HotLines,
) -> Vec<Detail> {
    let worth = |detail: &Detail| {
        let FunctionRow { id, cost, verdict, .. } = row(detail.function);
        let own = cost.own.abs().max(verdict.map_or(0.0, |verdict| verdict.weight));
        let source =
            profile.functions[*id].definition.source.filter(|_| !profile.is_javascript(*id));
        let is_own = source.is_some_and(|it| !lines::is_dependency(profile.source_path(it)));
        let heaviest = detail.callees.iter().find(|callee| callee.function != *id);
        let (total, passed_on) =
            (cost.total.abs(), heaviest.map_or(0.0, |callee| callee.total.abs()));
        let of_calls = match is_own {
            true => total * WORTH_OF_OWN_CODE,
            false => total * WORTH_OF_TOTAL + (total - passed_on - own).max(0.0) * WORTH_OF_FORK,
        };
        (hot.functions().any(|function| function == *id), own + of_calls)
    };
    let mut details = Vec::from_iter(details.into_iter().map(|detail| (worth(&detail), detail)));
    details.sort_by(|(a, _), (b, _)| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    details.into_iter().map(|(_, detail)| detail).collect()
}
