//! Finds each function in the other run, although addresses, lines and build folders have moved.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;
use rustc_hash::{FxBuildHasher, FxHashMap};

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

fn stable_name(function: &Function) -> Option<Cow<'_, str>> {
    unnamed_library(function).is_none().then(|| IN_NAMES.replace_all(&function.name, "$1$2"))
}

/// Finds the current functions in any number of earlier summaries.
pub struct Matcher<'a> {
    current: &'a [Function],
    namesakes: IndexMap<Cow<'a, str>, Vec<usize>, FxBuildHasher>,
}

impl<'a> Matcher<'a> {
    pub fn new(current: &'a [Function]) -> Self {
        let mut namesakes: IndexMap<_, Vec<usize>, _> = IndexMap::default();
        for (index, function) in current.iter().enumerate() {
            if let Some(name) = stable_name(function) {
                namesakes.entry(name).or_default().push(index);
            }
        }
        Self { current, namesakes }
    }

    /// For each current function, the index of the same function in the baseline.
    pub fn pair(&self, baseline: &[Function]) -> Vec<Option<usize>> {
        let group = |function| self.namesakes.get_index_of(&*stable_name(function)?);
        let groups = baseline.iter().enumerate().filter_map(|(at, it)| Some((group(it)?, at)));
        let mut groups = Vec::from_iter(groups);
        groups.sort_unstable();
        let (mut pairs, mut taken) = (vec![None; self.current.len()], vec![false; baseline.len()]);
        for group in groups.chunk_by(|a, b| a.0 == b.0) {
            let (new, old) = (&self.namesakes[group[0].0], group.iter().map(|it| it.1));
            if new.len() + old.len() > 2 {
                for (new, old) in self.within_files(new, old.clone(), baseline) {
                    if pairs[new].is_none() && !std::mem::replace(&mut taken[old], true) {
                        pairs[new] = Some(old);
                    }
                }
            }
            // If one function of this name is left on each side, they match whatever their files.
            let mut new = new.iter().filter(|&&new| pairs[new].is_none());
            let mut old = old.filter(|&old| !taken[old]);
            if let (Some(&new), None, Some(old), None) =
                (new.next(), new.next(), old.next(), old.next())
            {
                pairs[new] = Some(old);
            }
        }
        pairs
    }

    fn within_files(
        &self,
        new: &[usize],
        old: impl Iterator<Item = usize>,
        baseline: &[Function],
    ) -> Vec<(usize, usize)> {
        let place =
            |it: &Function| it.file.as_deref().or(it.library.as_deref()).map(stable_file_name);
        let mut files: BTreeMap<_, [Vec<usize>; 2]> = BTreeMap::new();
        new.iter().for_each(|&at| files.entry(place(&self.current[at])).or_default()[0].push(at));
        old.for_each(|at| files.entry(place(&baseline[at])).or_default()[1].push(at));
        let pairs =
            |[new, old]: [Vec<usize>; 2]| likeliest_first(&new, &old, self.current, baseline);
        files.into_values().flat_map(pairs).collect()
    }
}

/// Like `Matcher::pair`, but an address without a name matches the same address.
pub fn pair_addresses_too(
    current: &[Function],
    baseline: &[Function],
    pairs: &[Option<usize>],
) -> Vec<Option<usize>> {
    let unnamed = baseline.iter().enumerate().filter(|(_, it)| unnamed_library(it).is_some());
    let addresses = FxHashMap::from_iter(unnamed.map(|(index, it)| (&*it.name, index)));
    let pair = |(function, pair): (&Function, &Option<usize>)| {
        pair.or_else(|| addresses.get(&*function.name).copied())
    };
    current.iter().zip(pairs).map(pair).collect()
}

/// Pairs of namesakes: those with the same folders and query first, then those whose lines read the same,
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
    fn query(function: &Function) -> Option<&str> {
        Some(function.file.as_deref()?.split_once('?')?.1)
    }
    let (new, old) = (in_order(new, current), in_order(old, baseline));
    if new.len() * old.len() > MOST_PAIRS {
        return new.into_iter().zip(old).collect();
    }
    let mut pairs: Vec<_> =
        (0..new.len()).flat_map(|a| (0..old.len()).map(move |b| (a, b))).collect();
    pairs.sort_by_cached_key(|&(a, b)| {
        let (now, then) = (&current[new[a]], &baseline[old[b]]);
        let [folders, earlier] = [now, then]
            .map(|it| it.file.as_deref().unwrap_or_default().rsplit(is_separator).skip(1));
        let shared_folders = folders.zip(earlier).take_while(|(a, b)| a == b).count();
        let same_text = now.detail.lines.iter().any(|a| {
            a.text_hash.is_some() && then.detail.lines.iter().any(|b| a.text_hash == b.text_hash)
        });
        let distance = |a: Option<u32>, b: Option<u32>| a.unwrap_or(0).abs_diff(b.unwrap_or(0));
        let distance = (distance(now.line, then.line), distance(now.column, then.column));
        (
            std::cmp::Reverse(shared_folders),
            query(now) != query(then),
            !same_text,
            distance != (0, 0),
            new.len() != old.len() || a != b,
            distance,
        )
    });
    pairs.into_iter().map(|(a, b)| (new[a], old[b])).collect()
}
