//! Finds each function in the other run, although addresses, lines and build folders have moved.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::files::paths::is_separator;
use crate::profile::file_name;
use crate::summary::Function;

/// Namesakes beyond this many pairs are matched in order, not by trying every pair.
const MOST_PAIRS: usize = 250_000;

/// What a build puts into a function's name: a lambda's position, or a hash.
static IN_NAMES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(\{lambda):[\d:]+|(\(lambda) at [^)]*|::h[0-9a-f]{16}$|/0x[0-9a-f]{8,}")
        .expect("the pattern is valid")
});
/// What a build puts into a file's name: a bundle's or binary's hash, a version or a process id.
static IN_FILES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[.-][0-9a-f]{8,}\b|(\.so)[.\d]+$|^(jit|perf)-\d+").expect("the pattern is valid")
});

/// The library of an address that has no name. Such addresses mean nothing in another build, so
/// each library's are compared as one.
pub fn unnamed_library(function: &Function) -> Option<&str> {
    let library = function.library.as_deref()?;
    function.name.strip_prefix(library)?.starts_with("+0x").then_some(library)
}

pub fn stable_file_name(path: &str) -> String {
    IN_FILES.replace_all(file_name(path), "$1$2").into_owned()
}

/// For each current function, the index of the same function in the baseline.
pub fn pair(current: &[Function], baseline: &[Function]) -> Vec<Option<usize>> {
    let name = |function: &Function| IN_NAMES.replace_all(&function.name, "$1$2").into_owned();
    let place = |function: &Function| {
        function.file.as_deref().or(function.library.as_deref()).map(stable_file_name)
    };
    let (mut pairs, mut taken) = (vec![None; current.len()], vec![false; baseline.len()]);
    // First within each file. Then by name alone, for a function whose file was renamed or unknown.
    for by_place in [true, false] {
        let mut groups: BTreeMap<_, [Vec<usize>; 2]> = BTreeMap::new();
        let open = [
            pairs.iter().map(Option::is_none).collect::<Vec<_>>(),
            taken.iter().map(|taken| !taken).collect(),
        ];
        for (side, functions) in [current, baseline].into_iter().enumerate() {
            for (index, function) in functions.iter().enumerate().filter(|&(index, function)| {
                open[side][index] && unnamed_library(function).is_none()
            }) {
                groups.entry((name(function), place(function).filter(|_| by_place))).or_default()
                    [side]
                    .push(index);
            }
        }
        for [new, old] in
            groups.into_values().filter(|[new, old]| by_place || (new.len(), old.len()) == (1, 1))
        {
            for (new, old) in likeliest_first(&new, &old, current, baseline) {
                if pairs[new].is_none() && !std::mem::replace(&mut taken[old], true) {
                    pairs[new] = Some(old);
                }
            }
        }
    }
    pairs
}

/// Pairs of namesakes: those with the same folders first, then those whose lines read the same,
/// then those with the same place among the namesakes, then the nearest.
fn likeliest_first(
    new: &[usize],
    old: &[usize],
    current: &[Function],
    baseline: &[Function],
) -> Vec<(usize, usize)> {
    let in_order = |indexes: &[usize], functions: &[Function]| {
        let mut indexes = indexes.to_vec();
        indexes.sort_by_key(|&index| (functions[index].line, functions[index].column));
        indexes
    };
    let (new, old) = (in_order(new, current), in_order(old, baseline));
    if new.len() * old.len() > MOST_PAIRS {
        return new.into_iter().zip(old).collect();
    }
    let mut pairs: Vec<_> =
        (0..new.len()).flat_map(|a| (0..old.len()).map(move |b| (a, b))).collect();
    pairs.sort_by_cached_key(|&(a, b)| {
        let (now, then) = (&current[new[a]], &baseline[old[b]]);
        let parts = |function: &'_ Function| {
            function
                .file
                .as_deref()
                .unwrap_or_default()
                .rsplit(is_separator)
                .skip(1)
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        let shared_folders =
            parts(now).into_iter().zip(parts(then)).take_while(|(a, b)| a == b).count();
        let same_text = now.detail.lines.iter().any(|a| {
            a.text_hash.is_some() && then.detail.lines.iter().any(|b| a.text_hash == b.text_hash)
        });
        let distance = |a: Option<u32>, b: Option<u32>| a.unwrap_or(0).abs_diff(b.unwrap_or(0));
        let distance = (distance(now.line, then.line), distance(now.column, then.column));
        (
            std::cmp::Reverse(shared_folders),
            !same_text,
            distance != (0, 0),
            new.len() != old.len() || a != b,
            distance,
        )
    });
    pairs.into_iter().map(|(a, b)| (new[a], old[b])).collect()
}
