//! What each stack counts as in the whole profile's chart.

use rustc_hash::{FxHashMap, FxHashSet};

use super::stacks::Stacks;
use crate::profile::{CategoryId, CategoryRole, FunctionId, StackId, Table, Tier};

/// Ordinary categories or functions beyond this many are drawn as one.
const PLAIN_SERIES: usize = 5;
/// If one category holds this much, it says nothing, and functions take its place.
const DOMINANT: f64 = 0.9;

/// If the named series leave this much, the profile is flat, and branches take the place of functions.
const FLAT: f64 = 0.6;
/// A function with more of the profile than this is the trunk, and no branch.
const WIDEST_BRANCH: f64 = 0.5;

/// What a part of a bar stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Activity {
    Tier(Tier),
    Category(CategoryRole, CategoryId),
    Function(FunctionId),
    /// A function and all that it calls.
    Under(FunctionId),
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
    let (mut shown, grey) = named(&ranked);
    if grey > whole * FLAT {
        let branches = by_branch(stacks, &activities, whole);
        let (branches_shown, left) = named(&rank(stacks, &branches));
        if left < grey - whole * 0.1 {
            (activities, shown) = (branches, branches_shown);
        }
    }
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

/// The plain activities that get a colour, and the weight of the other plain ones.
fn named(ranked: &[(Activity, f64)]) -> (FxHashSet<Activity>, f64) {
    let plain = || ranked.iter().filter(|it| is_plain(it.0));
    let names = plain().map(|it| it.0).filter(|&it| it != Activity::Unclassified);
    let shown: FxHashSet<Activity> = names.take(PLAIN_SERIES).collect();
    let rest = plain().filter(|it| !shown.contains(&it.0)).map(|it| it.1).sum();
    (shown, rest)
}

/// Puts the outermost function that is not the trunk in the place of the innermost.
fn by_branch(
    stacks: &Stacks,
    activities: &Table<StackId, Activity>,
    whole: f64,
) -> Table<StackId, Activity> {
    let mut branches = Table::<StackId, Option<FunctionId>>::default();
    for stack in stacks.tree.ids() {
        let function = stacks.function(stack);
        let is_branch = stacks.function_costs[function].total.abs() <= whole * WIDEST_BRANCH;
        let above = stacks.tree.parent(stack).and_then(|parent| branches[parent]);
        branches.push(above.or(is_branch.then_some(function)));
    }
    let of_stack = |(stack, &activity): (StackId, &Activity)| match activity {
        Activity::Function(_) => branches[stack].map_or(Activity::Unclassified, Activity::Under),
        _ => activity,
    };
    activities.iter().map(of_stack).collect()
}

fn is_plain(activity: Activity) -> bool {
    matches!(
        activity,
        Activity::Category(CategoryRole::Other, _)
            | Activity::Function(_)
            | Activity::Under(_)
            | Activity::Unclassified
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::analyse;
    use crate::profile::drawn::drawn;
    use crate::query::Query;

    #[test]
    fn a_flat_profile_is_split_by_branch() {
        let line = |leaf: usize| {
            format!("1x main > {} > leaf{leaf}\n", ["read", "check", "write"][leaf % 3])
        };
        let profile = drawn(String::from_iter((0..30).map(line)).trim_end());
        let timeline = analyse(&profile, &Query::default()).unwrap().timeline().unwrap();
        let series = timeline.series.iter().map(|&(activity, weight)| match activity {
            Activity::Under(id) => (profile.function_name(id), weight),
            _ => ("other", weight),
        });
        assert_eq!(Vec::from_iter(series), [("read", 10.0), ("check", 10.0), ("write", 10.0)]);
    }
}
