//! bpftrace's maps whose keys hold stacks. Each map is a metric.
//!
//! ```text
//! @[mill,
//!     grind+18
//!     main+40
//! ]: 45
//! ```

use indexmap::IndexSet;

use super::frames::enters_kernel;
use super::{Entries, Entry};
use crate::profile::{Counting, Metric, Quantity, Recording, Unit};
use crate::read::fault::Result;
use crate::read::lines::{Line, for_each_line, head_lines};
use crate::read::{Job, limits};
use crate::text::decode_name;

/// A script prints what it likes, so other lines are no evidence against an entry with a stack.
pub fn recognises(head: &[u8]) -> bool {
    let lines = Vec::from_iter(head_lines(head).map(decode_name));
    let starts_stack = |line: &str| {
        let opening = opening(line).map(|(_, keys)| keys);
        opening.is_some_and(|keys| keys.is_empty() || keys.ends_with(','))
    };
    lines.windows(2).any(|pair| starts_stack(&pair[0]) && pair[1].starts_with([' ', '\t']))
}

/// The name of the map, and what follows the bracket.
fn opening(line: &str) -> Option<(&str, &str)> {
    // The terminal shows the Ctrl-C that ended the script.
    let (name, keys) = line.trim_start_matches("^C").split_once('[')?;
    let is_name = name.strip_prefix('@')?.chars().all(|it| it.is_alphanumeric() || it == '_');
    is_name.then_some((name, keys))
}

pub fn read(job: Job) -> Result<Recording> {
    let mut reader = Reader {
        entries: Entries::new(job.input.size, job.profile),
        maps: IndexSet::new(),
        open: None,
        stackless: Vec::new(),
    };
    for_each_line(job.input.text()?, |line| reader.add(line))?;
    let Reader { mut entries, maps, open, stackless } = reader;
    open.inspect(|open| entries.skip_unended(open.line));
    for (map, entry) in stackless {
        if let Some(metric) = maps.get_index_of(&map) {
            entries.add(Entry { metric, ..entry })?;
        }
    }
    entries.finish("bpftrace", maps.iter().map(|map| metric(map)).collect())
}

/// The text does not say whether a map counts or sums, nor what. Only its name can.
fn metric(map: &str) -> Metric {
    match map {
        "@" | "@samples" => Metric::new(map, Unit::default()),
        "@bytes" => Metric { counting: Counting::Unknown, ..Metric::new(map, Unit::bytes()) },
        _ => Metric {
            counting: Counting::Unknown,
            ..Metric::new(map, Unit::new(map, Quantity::Count))
        },
    }
}

struct Reader<'a> {
    entries: Entries<'a>,
    /// Those that have stacks.
    maps: IndexSet<String>,
    open: Option<OpenEntry>,
    /// Entries without frames, which count only if other entries of their map have some.
    stackless: Vec<(String, Entry)>,
}

struct OpenEntry {
    map: String,
    line: u64,
    keys: Vec<String>,
    /// The lines of each stack among the keys.
    stacks: Vec<Vec<String>>,
}

impl Reader<'_> {
    fn add(&mut self, Line { text, number, .. }: Line) -> Result<()> {
        let whole = decode_name(text);
        let mut line = &*whole;
        if let Some((map, keys)) = opening(line) {
            let new = OpenEntry {
                map: map.to_owned(),
                line: number,
                keys: Vec::new(),
                stacks: Vec::new(),
            };
            self.open.replace(new).inspect(|open| self.entries.skip_unended(open.line));
            line = keys;
        } else if line.starts_with([' ', '\t']) {
            if let Some(stack) = self.open.as_mut().and_then(|open| open.stacks.last_mut()) {
                stack.push(line.to_owned());
                limits::check_depth(stack.len())?;
            }
            return Ok(());
        } else if !line.starts_with([',', ']']) {
            return Ok(());
        }
        let Some(open) = &mut self.open else { return Ok(()) };
        let (keys, value) =
            line.rsplit_once("]:").map_or((line, None), |(keys, it)| (keys, Some(it)));
        let keys = keys.split(',').map(str::trim).filter(|key| !key.is_empty());
        open.keys.extend(keys.map(str::to_owned));
        open.stacks.push(Vec::new());
        match value.and_then(|value| Some((value, self.open.take()?))) {
            Some((value, open)) => self.close(open, value.trim().parse().ok()),
            None => Ok(()),
        }
    }

    /// `count` is `None` for a histogram and the like.
    fn close(&mut self, open: OpenEntry, count: Option<i64>) -> Result<()> {
        let OpenEntry { map, line, keys, mut stacks } = open;
        stacks.retain(|stack| !stack.is_empty());
        let Some(count) = count else {
            if !stacks.is_empty() {
                self.entries.skip_unended(line);
            }
            return Ok(());
        };
        let mut entry = Entry { keys, weight: count as f64, ..Entry::default() };
        if stacks.is_empty() {
            self.stackless.push((map, entry));
            return self.entries.allowance.check_rows(self.stackless.len());
        }
        // The kernel's stack is the inner one, in whichever order the script names the two.
        let is_kernel = |stack: &[String]| stack.last().is_some_and(|line| enters_kernel(line));
        stacks.sort_by_cached_key(|stack| !is_kernel(stack));
        for stack in &stacks {
            let is_kernel = is_kernel(stack);
            for line in stack {
                entry.frames.push(self.entries.frame(line, is_kernel)?);
            }
        }
        entry.metric = self.maps.insert_full(map).0;
        limits::check_events(self.maps.len())?;
        self.entries.add(entry)
    }
}
