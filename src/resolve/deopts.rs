//! Finds the function that each of Firefox's bailouts and invalidations is about.

use rustc_hash::FxHashMap;

use crate::profile::{DeoptSubject, FunctionId, Profile, Samples, Time};

/// Frames name their script by at most this many bytes of its URL; markers by all of it.
const URL_BYTES: usize = 200;
/// How many samples on either side of a marker are asked which function was running.
const NEIGHBOURS: usize = 8;

/// Events of functions that no sample met keep their `DefinedAt`, and are never shown.
pub fn attribute(profile: &mut Profile) {
    let cut = |url: &'_ str| url.as_bytes()[..url.len().min(URL_BYTES)].to_vec();
    let mut by_line: FxHashMap<_, Vec<(FunctionId, Option<u32>)>> = FxHashMap::default();
    for (id, function) in profile.functions.iter().filter(|&(id, _)| profile.is_javascript(id)) {
        let place = function.generated.map_or(function.definition, |(_, place)| place);
        if let Some((source, line)) = place.source.zip(place.line) {
            by_line
                .entry((cut(profile.source_path(source)), line))
                .or_default()
                .push((id, place.column));
        }
    }
    for thread in profile.threads.ids() {
        let mut deopts = std::mem::take(&mut profile.threads[thread].deopts);
        for deopt in &mut deopts {
            if let DeoptSubject::DefinedAt { url, line, column } = deopt.subject {
                let on_line =
                    by_line.get(&(cut(&profile.strings[url]), line)).into_iter().flatten();
                // Old versions count the columns of markers and of frames from different origins.
                let fits =
                    |own: Option<u32>| column.zip(own).is_none_or(|(a, b)| a.abs_diff(b) <= 1);
                let candidates: Vec<_> =
                    on_line.filter(|(_, own)| fits(*own)).map(|&(id, _)| id).collect();
                let function = match candidates[..] {
                    [] => None,
                    [only] => Some(only),
                    _ => running_near(
                        profile,
                        &profile.threads[thread].samples,
                        deopt.time,
                        &candidates,
                    ),
                };
                deopt.subject = function.map_or(deopt.subject, DeoptSubject::Function);
            }
            if let DeoptSubject::Function(function) = deopt.subject {
                let function = &profile.functions[function];
                let place = function.generated.map_or(function.definition, |(_, place)| place);
                deopt.position.source = deopt.position.source.or(place.source);
            }
        }
        profile.threads[thread].deopts = deopts;
    }
}

/// Of several functions on one line, the innermost in the sample nearest to a moment.
fn running_near(
    profile: &Profile,
    samples: &Samples,
    time: Time,
    candidates: &[FunctionId],
) -> Option<FunctionId> {
    let middle = samples.times.partition_point(|&sample| sample < time);
    let mut near: Vec<usize> =
        (middle.saturating_sub(NEIGHBOURS)..samples.times.len().min(middle + NEIGHBOURS)).collect();
    near.sort_by_key(|&index| samples.times[index].0.abs_diff(time.0));
    near.into_iter().find_map(|index| {
        let stacks =
            std::iter::successors(samples.stacks[index], |&stack| profile.stacks.parent(stack));
        stacks
            .map(|stack| profile.frames[profile.stacks.key(stack)].function)
            .find(|function| candidates.contains(function))
    })
}
