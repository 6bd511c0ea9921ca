//! `--thread`, `--focus` and `--drop`.

use regex::Regex;

use crate::profile::{FrameId, FunctionId, PrefixTree, Profile, Samples, StackId, Table, ThreadId};
use crate::text::{abridged, counted};
use crate::{Error, Options};

/// How many alternatives an error offers.
const CHOICES: usize = 15;

type Stacks = PrefixTree<StackId, FrameId>;

pub struct Patterns {
    threads: Vec<Pattern>,
    focus: Vec<Pattern>,
    drop: Vec<Pattern>,
}

/// Matches any part of a name, or the whole of an identifier.
struct Pattern {
    part: Regex,
    whole: Regex,
}

impl Patterns {
    pub fn new(options: &Options) -> Result<Self, Error> {
        let compile = |flag: &str, patterns: &[String]| {
            let pattern = |text: &String| {
                Ok(Pattern {
                    part: Regex::new(text)?,
                    whole: Regex::new(&format!("^(?:{text})$"))?,
                })
            };
            let patterns: Result<Vec<_>, regex::Error> = patterns.iter().map(pattern).collect();
            patterns.map_err(|error| {
                Error::Usage(format!("{flag} takes a regular expression: {error}"))
            })
        };
        Ok(Self {
            threads: compile("--thread", &options.threads)?,
            focus: compile("--focus", &options.focus)?,
            drop: compile("--drop", &options.drop)?,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.threads.is_empty() && self.focus.is_empty() && self.drop.is_empty()
    }

    pub(super) fn choose_threads(
        &self,
        profile: &Profile,
        samples: &Table<ThreadId, Samples>,
    ) -> Result<Table<ThreadId, bool>, Error> {
        let mut chosen = Table::filled(self.threads.is_empty(), profile.threads.len());
        let keys = profile.thread_keys();
        for pattern in &self.threads {
            let mut matches_any = false;
            for (id, thread) in profile.threads.iter() {
                let by_name = [&thread.name, &thread.process]
                    .iter()
                    .any(|name| !name.is_empty() && pattern.part.is_match(name));
                let by_id = [&keys[id], &thread.tid, &thread.label()]
                    .iter()
                    .any(|key| pattern.whole.is_match(key));
                chosen[id] |= by_name || by_id;
                matches_any |= by_name || by_id;
            }
            if !matches_any {
                let choices = profile.threads.iter().map(|(id, thread)| {
                    (
                        samples[id].len(),
                        format!(
                            "{}, id {}, {}",
                            thread.label(),
                            keys[id],
                            counted(samples[id].len(), "sample")
                        ),
                    )
                });
                return Err(no_match("--thread", pattern, "thread", choices.collect()));
            }
        }
        Ok(chosen)
    }

    /// Whether each stack has every focused function and no dropped one.
    pub(super) fn choose_stacks(
        &self,
        profile: &Profile,
        stacks: &Stacks,
        samples: &Table<ThreadId, Samples>,
    ) -> Result<Table<StackId, bool>, Error> {
        let mut passes = Table::filled(true, stacks.len());
        if self.focus.is_empty() && self.drop.is_empty() {
            return Ok(passes);
        }
        let mut sampled = Table::filled(false, stacks.len());
        samples
            .values()
            .iter()
            .flat_map(|samples| samples.stacks.iter().flatten())
            .for_each(|&stack| sampled[stack] = true);
        let focus = self.focus.iter().map(|pattern| ("--focus", pattern, true));
        for (flag, pattern, wanted) in
            focus.chain(self.drop.iter().map(|pattern| ("--drop", pattern, false)))
        {
            let matches = |id| {
                pattern.part.is_match(profile.function_name(id))
                    || pattern.matches_qualified(profile, id)
            };
            let functions: Table<FunctionId, bool> = profile.functions.ids().map(matches).collect();
            let mut holds: Table<StackId, bool> = Table::default();
            for stack in stacks.ids() {
                let above = stacks.parent(stack).is_some_and(|parent| holds[parent]);
                holds.push(above || functions[profile.frames[stacks.key(stack)].function]);
                passes[stack] &= holds[stack] == wanted;
            }
            // A pattern that matches nothing anywhere is a typing error, whichever flag it is for.
            let is_met = |stack| holds[stack] && (sampled[stack] || !wanted);
            if !stacks.ids().any(is_met) && sampled.values().contains(&true) {
                return Err(no_match(
                    flag,
                    pattern,
                    "function in the selected samples",
                    function_choices(profile, stacks, &sampled),
                ));
            }
        }
        Ok(passes)
    }
}

impl Pattern {
    /// Only an anchored pattern is held against `name (file)`, or `.*util` would match by path.
    /// Any number of the file's folders may be left out.
    fn matches_qualified(&self, profile: &Profile, id: FunctionId) -> bool {
        let text = self.part.as_str();
        if !(text.starts_with('^') && text.ends_with("\\)$")) {
            return false;
        }
        let qualified = profile.qualified_name(id);
        let (name, place) = qualified.split_at(profile.function_name(id).len() + " (".len());
        let folders = place.match_indices(crate::files::paths::is_separator).map(|(at, _)| at + 1);
        [0].into_iter()
            .chain(folders)
            .any(|start| self.whole.is_match(&[name, &place[start..]].concat()))
    }
}

/// The functions, ranked by the number of sampled stacks that they are part of.
fn function_choices(
    profile: &Profile,
    stacks: &Stacks,
    sampled: &Table<StackId, bool>,
) -> Vec<(usize, String)> {
    let mut below: Table<StackId, usize> =
        sampled.values().iter().map(|&sampled| usize::from(sampled)).collect();
    let mut counts = profile.functions.map(|_| 0);
    for stack in stacks.ids().rev() {
        let function = profile.frames[stacks.key(stack)].function;
        counts[function] = below[stack].max(counts[function]);
        if let Some(parent) = stacks.parent(stack) {
            below[parent] += below[stack];
        }
    }
    let named = |&(id, &count): &(FunctionId, &usize)| {
        count > 0 && profile.functions[id].kind != crate::profile::FunctionKind::Unnamed
    };
    counts
        .iter()
        .filter(named)
        .map(|(id, &count)| (count, profile.function_name(id).to_owned()))
        .collect()
}

fn no_match(flag: &str, pattern: &Pattern, what: &str, mut choices: Vec<(usize, String)>) -> Error {
    choices.sort_by(|a, b| b.0.cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
    let mut message = format!("{flag} '{}' matches no {what}. To choose from:", pattern.part);
    for (_, choice) in choices.iter().take(CHOICES) {
        message += &format!("\n  {}", abridged(choice, 120));
    }
    if choices.len() > CHOICES {
        message += &format!("\n  and {} more", choices.len() - CHOICES);
    }
    Error::Unsatisfiable(message)
}
