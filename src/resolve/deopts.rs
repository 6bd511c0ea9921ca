//! Finds the function that each of Firefox's bailouts and invalidations is about.

use rustc_hash::FxHashMap;

use crate::profile::{DeoptSubject, Function, FunctionId, Position, Profile, Samples, Time};

/// Frames name their script by at most this many bytes of its URL; markers by all of it.
const URL_BYTES: usize = 200;
/// How many samples on either side of a marker are asked which function was running.
const NEIGHBOURS: usize = 8;

/// Events of functions that no sample met keep their `DefinedAt`, and are never shown.
pub fn attribute(profile: &mut Profile) {
    if profile.threads.values().iter().all(|thread| thread.deopts.is_empty()) {
        return;
    }
    let cut = |url: &'_ str| url.as_bytes()[..url.len().min(URL_BYTES)].to_vec();
    let mut by_line: FxHashMap<_, Vec<(Option<u32>, FunctionId)>> = FxHashMap::default();
    for (id, function) in profile.functions.iter().filter(|&(id, _)| profile.is_javascript(id)) {
        let place = place_in_script(function);
        if let Some((source, line)) = place.source.zip(place.line) {
            by_line
                .entry((cut(profile.source_path(source)), line))
                .or_default()
                .push((place.column, id));
        }
    }
    by_line.values_mut().for_each(|functions| functions.sort_unstable());
    for thread in profile.threads.ids() {
        let mut deopts = std::mem::take(&mut profile.threads[thread].deopts);
        for deopt in &mut deopts {
            if let DeoptSubject::DefinedAt { url, line, column } = deopt.subject {
                let on_line = by_line.get(&(cut(&profile.strings[url]), line));
                let candidates = near_column(on_line.map_or(&[], Vec::as_slice), column);
                let is_candidate = |id: FunctionId| {
                    let place = place_in_script(&profile.functions[id]);
                    candidates.iter().any(|it| it.binary_search(&(place.column, id)).is_ok())
                };
                let function = match candidates {
                    [[], []] => None,
                    [&[(_, only)], []] | [[], &[(_, only)]] => Some(only),
                    _ => running_near(
                        profile,
                        &profile.threads[thread].samples,
                        deopt.time,
                        is_candidate,
                    ),
                };
                deopt.subject = function.map_or(deopt.subject, DeoptSubject::Function);
            }
            if let DeoptSubject::Function(function) = deopt.subject {
                let place = place_in_script(&profile.functions[function]);
                deopt.position.source = deopt.position.source.or(place.source);
            }
        }
        profile.threads[thread].deopts = deopts;
    }
}

/// Where a function is defined in the script that ran, which is the place that the engine names.
fn place_in_script(function: &Function) -> Position {
    function.generated.map_or(function.definition, |(_, place)| place)
}

/// Takes the functions of one line, sorted by column. Returns those without a column, and those
/// whose column fits the marker's.
fn near_column<T>(functions: &[(Option<u32>, T)], column: Option<u32>) -> [&[(Option<u32>, T)]; 2] {
    let (unplaced, placed) = functions.split_at(functions.partition_point(|it| it.0.is_none()));
    let Some(column) = column else { return [unplaced, placed] };
    // Old versions count the columns of markers and of frames from different origins.
    let start = placed.partition_point(|it| it.0 < Some(column.saturating_sub(1)));
    let end = placed.partition_point(|it| it.0 <= Some(column.saturating_add(1)));
    [unplaced, &placed[start..end]]
}

/// Chooses among several functions on one line: the innermost of them in the sample nearest in time.
fn running_near(
    profile: &Profile,
    samples: &Samples,
    time: Time,
    is_candidate: impl Fn(FunctionId) -> bool,
) -> Option<FunctionId> {
    let middle = samples.times.count_before(time);
    let mut near: Vec<usize> =
        (middle.saturating_sub(NEIGHBOURS)..samples.times.len().min(middle + NEIGHBOURS)).collect();
    near.sort_by_key(|&index| samples.times.at(index).0.abs_diff(time.0));
    near.into_iter().find_map(|index| {
        let stacks =
            std::iter::successors(samples.stacks[index], |&stack| profile.stacks.parent(stack));
        stacks
            .map(|stack| profile.frames[profile.stacks.key(stack)].function)
            .find(|&function| is_candidate(function))
    })
}
