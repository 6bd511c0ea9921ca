//! Cuts stacks where a pprof profile asks for it. Bare addresses must have their names by now.

use std::collections::BTreeMap;

use regex::Regex;

use crate::profile::{FrameFilter, FunctionKind, Profile, StackId, Table};

pub fn apply(profile: &mut Profile) {
    let filters = std::mem::take(&mut profile.recording.frame_filters);
    // Shards of one run all have the same filter.
    let mut groups: BTreeMap<_, Vec<&FrameFilter>> = BTreeMap::new();
    for filter in &filters {
        let patterns = (filter.drop.as_str(), filter.keep.as_ref().map(Regex::as_str));
        groups.entry(patterns).or_default().push(filter);
    }
    for group in groups.values() {
        let cuts = cuts(profile, group[0]);
        for filter in group {
            for stack in profile.threads[filter.thread].stacks_mut().flatten() {
                *stack = cuts[*stack].unwrap_or(*stack);
            }
        }
    }
}

/// For each stack that is cut, what is left of it.
fn cuts(profile: &Profile, filter: &FrameFilter) -> Table<StackId, Option<StackId>> {
    let is_dropped = profile.functions.map(|function| {
        function.kind != FunctionKind::Unnamed && drops(filter, &profile.strings[function.name])
    });
    let mut cuts: Table<StackId, Option<StackId>> = Table::default();
    let mut has_kept_frame: Table<StackId, bool> = Table::default();
    for stack in profile.stacks.ids() {
        let is_dropped = is_dropped[profile.frames[profile.stacks.key(stack)].function];
        // As in pprof, matches at the root stay, or nothing would be left.
        let caller = profile.stacks.parent(stack).filter(|&caller| has_kept_frame[caller]);
        has_kept_frame.push(caller.is_some() || !is_dropped);
        cuts.push(caller.and_then(|caller| cuts[caller].or(is_dropped.then_some(caller))));
    }
    cuts
}

/// pprof sees template arguments in names that the profile spells out, but not in those that it
/// demangles itself, so patterns are written for either.
fn drops(filter: &FrameFilter, name: &str) -> bool {
    let short = without_template_arguments(name);
    let spellings = [name, &short].map(without_parameters);
    let matches = |pattern: &Regex| spellings.iter().any(|name| pattern.is_match(name));
    matches(&filter.drop) && !filter.keep.as_ref().is_some_and(matches)
}

fn without_parameters(name: &str) -> &str {
    // The 64-bit PowerPC ABI puts a dot before each function's name.
    let name = name.strip_prefix('.').unwrap_or(name);
    let is_part_of_name = |at: usize| {
        name[at..].starts_with("(anonymous namespace)")
            || (name[..at].ends_with("operator") && name[at..].starts_with("()"))
    };
    let mut openings = name.match_indices('(').map(|(at, _)| at);
    &name[..openings.find(|&at| !is_part_of_name(at)).unwrap_or(name.len())]
}

fn without_template_arguments(name: &str) -> String {
    let (mut short, mut depth) = (String::new(), 0usize);
    for character in name.chars() {
        match character {
            '<' if !short.ends_with("operator") && !short.ends_with("operator<") => depth += 1,
            '>' if depth > 0 => depth -= 1,
            _ if depth == 0 => short.push(character),
            _ => {}
        }
    }
    short
}
