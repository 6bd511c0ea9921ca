//! What each stack counts as in the whole profile's chart.

use std::ops::Index;

use super::stacks::Stacks;
use crate::profile::{
    CategoryId, CategoryRole, FrameId, FunctionId, Pool, StackId, Table, Tier, Tree, ids,
};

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

ids!(ActivityId);

/// Each stack's activity. There can be millions of stacks, so they refer to it by number.
#[derive(Clone, Default)]
pub struct Activities {
    all: Table<ActivityId, Activity>,
    of_stack: Table<StackId, ActivityId>,
}

impl Activities {
    /// The innermost thing that a stack tells, so that a garbage collection under a baseline frame
    /// does not pass for running baseline code.
    pub fn new(stacks: &Stacks) -> Self {
        let (profile, tree) = (stacks.profile, &stacks.tree);
        let mut pool = Pool::<ActivityId, _, _>::default();
        let mut id = |activity| pool.intern(activity, activity);
        let unclassified = id(Activity::Unclassified);
        let of_frame = profile.frames.map(|frame| {
            let category =
                frame.category.map(|id| Activity::Category(profile.categories[id].role, id));
            let special = category.filter(|&category| !is_plain(category));
            special.or(frame.tier.map(Activity::Tier)).or(category).map(&mut id)
        });
        let of_function: Table<FunctionId, _> = (profile.functions.ids())
            .map(|it| (id(Activity::Function(it)), id(Activity::Under(it))))
            .collect();
        let inherited = tree.inherit(|stack| of_frame[tree.key(stack)]);
        let of_stack = inherited.into_iter().map(|id| id.unwrap_or(unclassified)).collect();
        let mut activities = Self { all: pool.map(|&activity| activity), of_stack };
        let mut ranked = activities.rank(stacks);
        let whole: f64 = ranked.iter().map(|&(_, weight)| weight).sum();
        if let Some(&(dominant, weight)) = ranked.first()
            && is_plain(dominant)
            && weight >= whole * DOMINANT
        {
            for stack in tree.ids() {
                if activities[stack] == dominant {
                    activities.of_stack[stack] = of_function[stacks.function(stack)].0;
                }
            }
            ranked = activities.rank(stacks);
        }
        let (mut shown, grey) = named(&ranked);
        if grey > whole * FLAT {
            let mut by_branch = activities.clone();
            for (stack, branch) in branches(stacks, whole).iter() {
                if let Activity::Function(_) = activities[stack] {
                    by_branch.of_stack[stack] = branch.map_or(unclassified, |it| of_function[it].1);
                }
            }
            let (branches_shown, left) = named(&by_branch.rank(stacks));
            if left < grey - whole * 0.1 {
                (activities, shown) = (by_branch, branches_shown);
            }
        }
        let all = activities.all.values_mut().iter_mut();
        all.filter(|it| is_plain(**it) && !shown.contains(it))
            .for_each(|it| *it = Activity::Unclassified);
        activities
    }

    pub fn iter(&self) -> impl Iterator<Item = (StackId, Activity)> {
        self.of_stack.iter().map(|(stack, &id)| (stack, self.all[id]))
    }

    /// Those of some stacks in another tree. `moves` gives each one's id here and there.
    pub fn moved(
        &self,
        tree: &Tree<StackId, FrameId>,
        moves: impl Iterator<Item = (StackId, StackId)>,
    ) -> Self {
        let mut all = self.all.clone();
        let mut of_stack = Table::filled(all.push(Activity::Unclassified), tree.len());
        moves.for_each(|(old, new)| of_stack[new] = self.of_stack[old]);
        Self { all, of_stack }
    }

    /// Those with weight, the heaviest first.
    fn rank(&self, stacks: &Stacks) -> Vec<(Activity, f64)> {
        let mut weights = Table::filled(0.0, self.all.len());
        for (stack, weight) in stacks.own.iter() {
            weights[self.of_stack[stack]] += weight.abs();
        }
        let weighed = weights.iter().filter(|(_, weight)| **weight > 0.0);
        let mut ranked = Vec::from_iter(weighed.map(|(id, &weight)| (self.all[id], weight)));
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        ranked
    }
}

impl Index<StackId> for Activities {
    type Output = Activity;

    fn index(&self, stack: StackId) -> &Activity {
        &self.all[self.of_stack[stack]]
    }
}

/// The plain activities that get a colour, and the weight of the other plain ones.
fn named(ranked: &[(Activity, f64)]) -> (Vec<Activity>, f64) {
    let plain = || ranked.iter().filter(|it| is_plain(it.0));
    let names = plain().map(|it| it.0).filter(|&it| it != Activity::Unclassified);
    let shown = Vec::from_iter(names.take(PLAIN_SERIES));
    let rest = plain().filter(|it| !shown.contains(&it.0)).map(|it| it.1).sum();
    (shown, rest)
}

/// For each stack, the outermost function that is not the trunk.
fn branches(stacks: &Stacks, whole: f64) -> Table<StackId, Option<FunctionId>> {
    let is_branch =
        |&id: &FunctionId| stacks.function_costs[id].total.abs() <= whole * WIDEST_BRANCH;
    let mut branches = Table::<StackId, Option<FunctionId>>::default();
    for stack in stacks.tree.ids() {
        let above = stacks.tree.parent(stack).and_then(|parent| branches[parent]);
        branches.push(above.or_else(|| Some(stacks.function(stack)).filter(is_branch)));
    }
    branches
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
