//! What each stack counts as in the whole profile's chart.

use rustc_hash::{FxHashMap, FxHashSet};

use super::stacks::Stacks;
use crate::profile::{CategoryId, CategoryRole, FunctionId, StackId, Table, Tier};

/// Ordinary categories or functions beyond this many are drawn as one.
const PLAIN_SERIES: usize = 5;
/// If one category holds this much, it says nothing, and functions take its place.
const DOMINANT: f64 = 0.9;

/// What a part of a bar stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Activity {
    Tier(Tier),
    Category(CategoryRole, CategoryId),
    Function(FunctionId),
    Unclassified,
}

/// The innermost thing that a stack tells, so that a garbage collection under a baseline frame
/// does not pass for running baseline code.
pub fn of_stacks(stacks: &Stacks) -> Table<StackId, Activity> {
    let profile = stacks.profile;
    let of_frame = profile.frames.map(|frame| {
        let category = frame.category.map(|id| Activity::Category(profile.categories[id].role, id));
        category
            .filter(|&category| !is_plain(category))
            .or(frame.tier.map(Activity::Tier))
            .or(category)
    });
    let inherited = stacks.tree.inherit(|stack| of_frame[stacks.tree.key(stack)]);
    let mut activities: Table<StackId, Activity> =
        inherited.into_iter().map(|activity| activity.unwrap_or(Activity::Unclassified)).collect();
    let mut ranked = rank(stacks, &activities);
    let whole: f64 = ranked.iter().map(|&(_, weight)| weight).sum();
    if let Some(&(dominant, _)) =
        ranked.first().filter(|&&(first, weight)| is_plain(first) && weight >= whole * DOMINANT)
    {
        for stack in stacks.tree.ids() {
            if activities[stack] == dominant {
                activities[stack] = Activity::Function(stacks.function(stack));
            }
        }
        ranked = rank(stacks, &activities);
    }
    let named = ranked
        .into_iter()
        .map(|(activity, _)| activity)
        .filter(|&activity| is_plain(activity) && activity != Activity::Unclassified);
    let shown: FxHashSet<Activity> = named.take(PLAIN_SERIES).collect();
    activities
        .into_iter()
        .map(|activity| {
            if is_plain(activity) && !shown.contains(&activity) {
                Activity::Unclassified
            } else {
                activity
            }
        })
        .collect()
}

fn is_plain(activity: Activity) -> bool {
    matches!(
        activity,
        Activity::Category(CategoryRole::Other, _) | Activity::Function(_) | Activity::Unclassified
    )
}

fn rank(stacks: &Stacks, activities: &Table<StackId, Activity>) -> Vec<(Activity, f64)> {
    let mut weights: FxHashMap<Activity, f64> = FxHashMap::default();
    for (stack, weight) in stacks.own.iter().filter(|(_, weight)| **weight != 0.0) {
        *weights.entry(activities[stack]).or_default() += weight.abs();
    }
    let mut ranked: Vec<_> = weights.into_iter().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    ranked
}
