//! The lines of the format. Names can be numbers that an earlier line defined, and positions can
//! count from the line before.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::events;
use crate::profile::{Diagnostic, DiagnosticKind, Id, Phrase, Value, ids, phrase};
use crate::read::allowance::Allowance;
use crate::read::fault::{Fault, Result, bail};
use crate::read::input::Input;
use crate::read::limits;
use crate::read::lines::{Line, for_each_line, quote};
use crate::read::skipped::Skipped;
use crate::text::decode_name;

ids!(NameId, ContextId);

/// A function, under one chain of callers if its name has one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Context {
    pub object: Option<NameId>,
    pub file: Option<NameId>,
    pub name: NameId,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub context: ContextId,
    /// Not the function's own where code was inlined.
    pub file: Option<NameId>,
    pub line: Option<u32>,
    /// As the object's own symbol table counts.
    pub address: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Call {
    pub site: Place,
    pub callee: Context,
    pub target: Option<u64>,
}

/// All parts of a file, added up.
#[derive(Default)]
pub struct Costs {
    pub command: Option<String>,
    pub events: IndexSet<String>,
    /// The ids of the process and the thread, as far as they are given.
    pub threads: IndexSet<(String, String)>,
    pub names: IndexSet<Box<str>, FxBuildHasher>,
    pub contexts: IndexSet<Context, FxBuildHasher>,
    /// Each with the index of its thread.
    pub places: IndexSet<(usize, Place), FxBuildHasher>,
    /// By the index of the place and that of the event.
    pub own: IndexMap<(usize, usize), f64, FxBuildHasher>,
    pub calls: IndexSet<Call, FxBuildHasher>,
}

impl Costs {
    pub fn is_from_valgrind(&self) -> bool {
        self.events.iter().any(|event| events::is_valgrinds(event))
    }

    pub fn name(&self, id: NameId) -> &str {
        &self.names[id.index()]
    }

    pub fn context(&self, id: ContextId) -> Context {
        self.contexts[id.index()]
    }
}

/// Each kind of name is numbered apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Object,
    File,
    Function,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Column {
    Address,
    Block,
    Line,
}

/// A value for each `Column`.
type Positions = [u64; 3];

/// What the line before has announced.
enum Next {
    OwnCost,
    Call { target: Positions },
    Jump,
}

#[derive(Default)]
struct Names {
    object: Option<NameId>,
    file: Option<NameId>,
    function: Option<NameId>,
}

struct Parser {
    costs: Costs,
    allowance: Allowance,
    numbered: FxHashMap<(Kind, u64), NameId>,
    creator: String,
    thread: (String, String),
    thread_index: Option<usize>,
    columns: Vec<Column>,
    /// The index of each event that this part's lines have.
    events: Vec<usize>,
    names: Names,
    called: Names,
    context: Option<ContextId>,
    inlined_file: Option<NameId>,
    last: Positions,
    next: Next,
    /// Of the first event, since the last line that gave a total. `None` if no cost has followed that.
    sum: Option<f64>,
    lines_read: usize,
    skipped: Skipped,
    damage: Option<Phrase>,
}

pub fn parse(input: &Input, allowance: Allowance) -> Result<(Costs, Vec<Diagnostic>)> {
    let mut parser = Parser {
        costs: Costs::default(),
        allowance,
        numbered: FxHashMap::default(),
        creator: String::new(),
        thread: Default::default(),
        thread_index: None,
        columns: vec![Column::Line],
        events: Vec::new(),
        names: Names::default(),
        called: Names::default(),
        context: None,
        inlined_file: None,
        last: Positions::default(),
        next: Next::OwnCost,
        sum: None,
        lines_read: 0,
        skipped: Skipped::new("line"),
        damage: None,
    };
    for_each_line(input.text()?, |line| parser.add(line))?;
    // Callgrind names itself and Cachegrind only the command. Both end with the totals.
    let is_cachegrind = parser.creator.is_empty() && parser.costs.command.is_some();
    let ends_with_totals =
        parser.is_callgrind() || (is_cachegrind && parser.costs.is_from_valgrind());
    if ends_with_totals && parser.sum.is_some() {
        parser.damage = Some(phrase!(
            "The file ends before its totals, so it is cut short and costs are missing."
        ));
    }
    let damage = parser.damage.map(|problem| Diagnostic::new(DiagnosticKind::Damage, problem));
    // A count of lines says nothing about cost.
    let skipped =
        parser.skipped.finish(parser.lines_read)?.map(|it| Diagnostic { share: None, ..it });
    Ok((parser.costs, damage.into_iter().chain(skipped).collect()))
}

/// The key and the value of a line such as `events: Ir`.
pub fn header(line: &[u8]) -> Option<(&[u8], &[u8])> {
    split_key(line, b':')
}

fn split_key(line: &[u8], mark: u8) -> Option<(&[u8], &[u8])> {
    let end = line.iter().position(|byte| !byte.is_ascii_lowercase()).filter(|&end| end > 0)?;
    (line[end] == mark).then(|| (&line[..end], line[end + 1..].trim_ascii_start()))
}

impl Parser {
    fn is_callgrind(&self) -> bool {
        self.creator.starts_with("callgrind")
    }

    fn add(&mut self, Line { text, number, .. }: Line) -> Result<()> {
        // Xdebug puts a rule of equals signs before each run that it appends.
        if matches!(text, [] | [b'#' | b'=', ..]) {
            return Ok(());
        }
        limits::check_name(text)?;
        let is_read = if let Some((key, value)) = split_key(text, b'=') {
            self.add_specification(key, &decode_name(value))?
        } else if let Some((key, value)) = header(text) {
            self.add_header(key, &decode_name(value), number)?;
            true
        } else {
            self.add_costs(&decode_name(text)).is_some()
        };
        match is_read {
            true => self.lines_read += 1,
            false => self.skipped.add(|| {
                phrase!("line {} ({}) does not fit the format", number, Value::quote(quote(text)))
            }),
        }
        self.allowance.check_rows(self.costs.own.len())
    }

    fn add_header(&mut self, key: &[u8], value: &str, line: u64) -> Result<()> {
        match key {
            b"version" if !matches!(value.split('.').next(), Some("0" | "1")) => {
                bail!("version {} of Callgrind's format is unknown", quote(value.as_bytes()))
            }
            b"creator" => value.clone_into(&mut self.creator),
            b"cmd" if !value.is_empty() => _ = self.costs.command.get_or_insert(value.to_owned()),
            b"pid" => (self.thread.0, self.thread_index) = (value.to_owned(), None),
            b"thread" => (self.thread.1, self.thread_index) = (value.to_owned(), None),
            b"positions" => {
                let column = |word| match word {
                    "instr" => Ok(Column::Address),
                    "bb" => Ok(Column::Block),
                    "line" => Ok(Column::Line),
                    _ => Err(Fault(format!("{} is no kind of position", quote(word.as_bytes())))),
                };
                self.columns = value.split_ascii_whitespace().map(column).collect::<Result<_>>()?;
            }
            b"events" => {
                let add = |name: &str| self.costs.events.insert_full(name.to_owned()).0;
                self.events = value.split_ascii_whitespace().map(add).collect();
                limits::check_events(self.costs.events.len().max(self.events.len()))?;
            }
            // Callgrind's summary comes first, and may be more than the lines add up to.
            b"totals" => self.check_total(value, line),
            b"summary" if self.creator.is_empty() && self.costs.is_from_valgrind() => {
                self.check_total(value, line);
            }
            _ => {}
        }
        Ok(())
    }

    fn check_total(&mut self, totals: &str, line: u64) {
        let total = totals.split_ascii_whitespace().next().and_then(cost);
        if let Some((sum, total)) = self.sum.take().zip(total)
            && (sum - total).abs() > total.abs() * 1e-12
        {
            let [sum, total] = [sum, total].map(Value::Number);
            let problem = phrase!(
                "The costs add up to {}, but line {} gives their total as {}.",
                sum,
                line,
                total
            );
            self.damage.get_or_insert(problem);
        }
    }

    fn add_specification(&mut self, key: &[u8], value: &str) -> Result<bool> {
        match key {
            b"ob" => (self.names.object, self.context) = (self.path(Kind::Object, value)?, None),
            b"fl" => {
                self.names.file = self.path(Kind::File, value)?;
                (self.inlined_file, self.context) = (self.names.file, None);
            }
            b"fi" | b"fe" => self.inlined_file = self.path(Kind::File, value)?,
            b"fn" => {
                self.names.function = Some(self.name(Kind::Function, value)?);
                (self.inlined_file, self.context) = (self.names.file, None);
                self.called = Names::default();
            }
            b"cob" => self.called.object = Some(self.name(Kind::Object, value)?),
            b"cfi" | b"cfl" => self.called.file = Some(self.name(Kind::File, value)?),
            b"cfn" => self.called.function = Some(self.name(Kind::Function, value)?),
            // Jumps have no cost, but their lines can define names.
            b"jfi" => _ = self.name(Kind::File, value)?,
            b"jfn" | b"frfn" => _ = self.name(Kind::Function, value)?,
            b"calls" => {
                let target = self.positions(&mut value.split_ascii_whitespace().skip(1));
                self.next = Next::Call { target: target.unwrap_or_default() };
            }
            b"jump" | b"jcnd" => self.next = Next::Jump,
            b"ln" | b"bb" | b"rec" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// `(7) name` defines a number, and `(7)` uses it.
    fn name(&mut self, kind: Kind, text: &str) -> Result<NameId> {
        let numbered = text.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let numbered =
            numbered.and_then(|(digits, name)| Some((digits.parse().ok()?, name.trim_start())));
        let mut intern = |name: &str| {
            let names = &mut self.costs.names;
            NameId::new(
                names.get_index_of(name).unwrap_or_else(|| names.insert_full(name.into()).0),
            )
        };
        match numbered {
            None => Ok(intern(text)),
            Some((number, "")) => match self.numbered.get(&(kind, number)) {
                Some(&known) => Ok(known),
                // pprof numbers the empty name of a file too.
                None if kind != Kind::Function => Ok(intern("")),
                None => bail!("it refers to function {number}, which no line before it defines"),
            },
            Some((number, name)) => {
                let id = intern(name);
                self.numbered.insert((kind, number), id);
                Ok(id)
            }
        }
    }

    fn path(&mut self, kind: Kind, text: &str) -> Result<Option<NameId>> {
        self.name(kind, text).map(|id| self.known(id))
    }

    fn known(&self, path: NameId) -> Option<NameId> {
        (!matches!(self.costs.name(path), "" | "???")).then_some(path)
    }

    fn positions<'a>(&self, words: &mut impl Iterator<Item = &'a str>) -> Option<Positions> {
        let mut positions = Positions::default();
        for &column in &self.columns {
            let (word, last) = (words.next()?, self.last[column as usize]);
            positions[column as usize] = match word.as_bytes() {
                b"*" => last,
                [b'+', ..] => last.wrapping_add(number(&word[1..])?),
                [b'-', ..] => last.wrapping_sub(number(&word[1..])?),
                _ => number(word)?,
            };
        }
        Some(positions)
    }

    /// `None` if the line is no line of costs, or belongs to no function.
    fn add_costs(&mut self, line: &str) -> Option<()> {
        let next = std::mem::replace(&mut self.next, Next::OwnCost);
        let mut words = line.split_ascii_whitespace();
        let positions = self.positions(&mut words)?;
        // Callgrind counts from the last line of own costs, although its manual says from any.
        if matches!(next, Next::OwnCost) || !self.is_callgrind() {
            self.last = positions;
        }
        let place = Place {
            context: self.context()?,
            file: self.inlined_file,
            line: u32::try_from(positions[Column::Line as usize]).ok().filter(|&line| line > 0),
            address: address(positions),
        };
        match next {
            Next::OwnCost => self.add_own(place, words),
            Next::Jump => Some(()),
            Next::Call { target } => {
                let called = std::mem::take(&mut self.called);
                self.called.function = called.function;
                let callee = Context {
                    object: called.object.map_or(self.names.object, |it| self.known(it)),
                    file: called.file.map_or(self.inlined_file, |it| self.known(it)),
                    name: called.function?,
                };
                self.costs.calls.insert(Call { site: place, callee, target: address(target) });
                Some(())
            }
        }
    }

    fn context(&mut self) -> Option<ContextId> {
        if self.context.is_none() {
            let Names { object, file, function } = self.names;
            let (index, _) =
                self.costs.contexts.insert_full(Context { object, file, name: function? });
            self.context = Some(ContextId::new(index));
        }
        self.context
    }

    /// Costs that are left out at the end of a line are 0.
    fn add_own<'a>(&mut self, place: Place, words: impl Iterator<Item = &'a str>) -> Option<()> {
        let own: Vec<f64> = words.map(cost).collect::<Option<_>>()?;
        if own.len() > self.events.len() {
            return None;
        }
        let Costs { threads, places, own: sums, .. } = &mut self.costs;
        let thread =
            *self.thread_index.get_or_insert_with(|| threads.insert_full(self.thread.clone()).0);
        *self.sum.get_or_insert(0.0) += own.first().copied().unwrap_or(0.0);
        let mut row = None;
        for (&event, cost) in self.events.iter().zip(own).filter(|&(_, cost)| cost != 0.0) {
            let row = *row.get_or_insert_with(|| places.insert_full((thread, place)).0);
            *sums.entry((row, event)).or_default() += cost;
        }
        Some(())
    }
}

fn address(positions: Positions) -> Option<u64> {
    Some(positions[Column::Address as usize]).filter(|&address| address != 0)
}

fn number(word: &str) -> Option<u64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => word.parse().ok(),
    }
}

/// Cachegrind once wrote a point for 0, and `cg_diff` writes negative costs.
fn cost(word: &str) -> Option<f64> {
    match word.strip_prefix('-') {
        _ if word == "." => Some(0.0),
        Some(size) => Some(-(number(size)? as f64)),
        None => Some(number(word)? as f64),
    }
}
