//! Instructions: those of one line, and each symbol in address order.

use askama::Template;

use super::dimensions;
use super::jumps::{self, Jump};
use super::long_listing;
use crate::analysis::{Cost, Detail};
use crate::profile::{Id, SymbolId, file_name};
use crate::render::context::{Context, Gutter, Link, Share};
use crate::render::links::Page;
use crate::render::markup::Markup;
use crate::report::{
    Callee, Form, FunctionListing, LineCode, ListedInstruction, Report, Survey, SymbolUse, Target,
};
use crate::text::{counted, percent};

/// Listed on each side of a sampled instruction.
const NEIGHBOURS: usize = 4;
/// In a symbol longer than a screen, cold stretches of this length fold.
const SHORTEST_FOLD: usize = 16;
const LONGEST_UNFOLDED: usize = 80;
const EXCERPT_SYMBOLS: usize = 2;

#[derive(Template)]
#[template(path = "assembly.html")]
struct AssemblySection<'a> {
    context: Context<'a>,
    symbols: Vec<SymbolView<'a>>,
    unlisted: usize,
    no_assembly: Option<String>,
}

struct SymbolView<'a> {
    number: usize,
    name: Markup,
    library: &'a str,
    address: String,
    weight: String,
    /// For the script, as `Loop` in `static/views/listing.js`.
    loops: String,
    size: String,
    is_own: bool,
    table: Markup,
}

#[derive(Template)]
#[template(path = "instructions.html")]
struct InstructionTable<'a> {
    /// Whether this is a whole symbol, with a head, anchors and drawn jumps.
    is_whole: bool,
    metric_heads: Markup,
    /// Each with its symbol, where one line has code in several.
    blocks: Vec<(Option<Markup>, Block<'a>)>,
    classes: &'static str,
}

type Block<'a> = long_listing::Block<Row<'a>>;

struct Row<'a> {
    id: Option<String>,
    /// How the script knows an instruction that has samples.
    number: Option<usize>,
    gutter: Gutter,
    heat: u8,
    address: String,
    jumps: String,
    mnemonic: &'a str,
    operands: &'a str,
    /// Where the operands lead, for a jump to a listed instruction.
    jump_href: Option<String>,
    target: Option<Markup>,
    /// How the script knows the loop that it closes, and what is said of that loop.
    closed_loop: Option<(String, String)>,
    origin: Vec<Markup>,
    metrics: Markup,
}

/// The machine code of one function's page.
pub struct MachineCode<'a> {
    context: Context<'a>,
    detail: &'a Detail,
    listing: &'a FunctionListing,
    /// In the order of the listing's symbols.
    listers: Vec<SymbolRows<'a>>,
}

/// Lists instructions of one symbol for one function.
struct SymbolRows<'a> {
    context: Context<'a>,
    detail: &'a Detail,
    used: &'a SymbolUse,
    instructions: &'a [ListedInstruction],
    /// The instructions that the listing in address order has.
    listed: Vec<usize>,
    total: f64,
}

pub fn symbol_link(context: Context, id: SymbolId) -> Markup {
    let (profile, symbol) = (context.report.profile, context.report.profile.symbols[id]);
    let owner = context.report.listings.assembly.owner(symbol.library, symbol.address);
    let owner = owner.map(Page::Function).filter(|&page| page != context.page);
    // One function's compilations all have the same name.
    let name = &profile.strings[symbol.name];
    let compilation = symbol
        .tier
        .map(|tier| format!("{} code at {}", tier.name(&profile.strings), symbol.address));
    context.name_link(
        compilation.as_deref().unwrap_or(name),
        owner.and_then(|page| context.href(page)),
    )
}

impl<'a> MachineCode<'a> {
    pub fn new(context: Context<'a>, detail: &'a Detail, listing: &'a FunctionListing) -> Self {
        let most = if context.form == Form::Excerpt { EXCERPT_SYMBOLS } else { usize::MAX };
        let symbols = listing.symbols.iter().take(most);
        let listers = symbols.map(|used| SymbolRows::new(context, detail, used));
        Self { context, detail, listing, listers: listers.collect() }
    }

    pub fn section(&self) -> Markup {
        let Self { context, detail, listing, .. } = *self;
        let profile = context.report.profile;
        let symbols = self.listers.iter().map(|lister| {
            let (used, symbol) = (lister.used, profile.symbols[lister.used.symbol]);
            let (blocks, classes) = long_listing::split(lister.in_address_order());
            SymbolView {
                number: used.symbol.index() + 1,
                name: symbol_link(context, used.symbol),
                library: &profile.libraries[symbol.library].name,
                address: symbol.address.to_string(),
                weight: match context.has_figures() {
                    true => context.weight_with_unit(used.weight),
                    false => String::new(),
                },
                loops: lister.loops(),
                size: counted(used.places.len(), "instruction"),
                is_own: used.is_own,
                table: Markup::of(&InstructionTable {
                    is_whole: true,
                    metric_heads: dimensions::heads(&context),
                    blocks: blocks.into_iter().map(|block| (None, block)).collect(),
                    classes,
                }),
            }
        });
        Markup::of(&AssemblySection {
            context,
            symbols: symbols.collect(),
            unlisted: if listing.symbols.is_empty() {
                0
            } else {
                detail.symbols.len() - self.listers.len()
            },
            no_assembly: listing.no_assembly.as_ref().map(|why| context.words(why)),
        })
    }

    pub fn of_line(&self, code: &LineCode) -> Markup {
        let (most, mut blocks) = (self.context.form.instructions_of_line(), Vec::new());
        for (symbol, indexes) in code {
            let Some(lister) = self.listers.iter().find(|lister| lister.used.symbol == *symbol)
            else {
                continue;
            };
            let shown = lister.around_samples(indexes, most / code.len());
            let heading = (self.listers.len() > 1 || !lister.used.is_own)
                .then(|| symbol_link(self.context, *symbol));
            blocks.push((heading, Block { gap: None, rows: lister.rows(&shown, false) }));
            let rest = indexes.len() - shown.len();
            let gap = || format!("and {} {}", counted(rest, "instruction"), lister.coldness());
            blocks.extend((rest > 0).then(|| (None, Block { gap: Some(gap()), rows: Vec::new() })));
        }
        Markup::of(&InstructionTable {
            is_whole: false,
            metric_heads: Markup::default(),
            blocks,
            classes: "",
        })
    }
}

impl<'a> SymbolRows<'a> {
    fn new(context: Context<'a>, detail: &'a Detail, used: &'a SymbolUse) -> Self {
        let instructions = &context.report.listings.assembly.symbols[&used.symbol];
        let mut lister = Self {
            context,
            detail,
            used,
            instructions,
            listed: Vec::new(),
            total: detail.cost.total,
        };
        let own = Vec::from_iter(used.places.indexes());
        let most = context.form.instructions_of_symbol(context.report, detail, used);
        lister.listed = lister.around_samples(&own, most);
        lister
    }

    /// All of the indexes if they are at most `most`, else the sampled ones with their neighbours.
    fn around_samples(&self, indexes: &[usize], most: usize) -> Vec<usize> {
        if indexes.len() <= most {
            return indexes.to_vec();
        }
        let is_hot = |index: usize| match &self.used.hottest {
            Some(hottest) => hottest.binary_search(&index).is_ok(),
            None => self.is_sampled(index),
        };
        let (mut near, mut done) = (Vec::new(), 0);
        for place in (0..indexes.len()).filter(|&place| is_hot(indexes[place])) {
            let start = place.saturating_sub(NEIGHBOURS).max(done);
            done = indexes.len().min(place + NEIGHBOURS + 1);
            near.extend(&indexes[start..done]);
        }
        if near.is_empty() { indexes[..most].to_vec() } else { near }
    }

    /// What holds for the instructions that `around_samples` leaves out.
    fn coldness(&self) -> &'static str {
        if self.used.hottest.is_some() { "with few samples or none" } else { "without samples" }
    }

    fn is_sampled(&self, index: usize) -> bool {
        self.instructions[index].cost != Cost::default()
    }

    fn in_address_order(&self) -> Vec<Block<'a>> {
        let listed = &self.listed;
        let mut rows = self
            .rows(listed, true)
            .into_iter()
            .zip(jumps::draw(listed.len(), self.jumps()))
            .map(|(row, jumps)| Row { jumps, ..row });
        let warm = self.around_samples(listed, LONGEST_UNFOLDED);
        let is_warm = |index: &usize| warm.binary_search(index).is_ok();
        let (mut blocks, mut next) = (Vec::new(), if self.used.is_own { Some(0) } else { None });
        let left_out = |count: usize| {
            let what = match self.used.is_own {
                true => format!("{} left out", self.coldness()),
                false => format!("of other code, or {}", self.coldness()),
            };
            (count > 0).then(|| Block {
                gap: Some(format!("{} {what}", counted(count, "instruction"))),
                rows: Vec::new(),
            })
        };
        for run in listed.chunk_by(|a, b| a + 1 == *b && is_warm(a) == is_warm(b)) {
            blocks.extend(next.and_then(|next| left_out(run[0] - next)));
            next = Some(run[0] + run.len());
            let folds = !is_warm(&run[0]) && run.len() >= SHORTEST_FOLD;
            let gap =
                folds.then(|| format!("{} {}", counted(run.len(), "instruction"), self.coldness()));
            blocks.push(Block { gap, rows: rows.by_ref().take(run.len()).collect() });
        }
        blocks.extend(next.and_then(|next| {
            left_out(if self.used.is_own { self.instructions.len() - next } else { 0 })
        }));
        blocks
    }

    fn jumps(&self) -> Vec<Jump> {
        let mut before = vec![0.0];
        self.listed.iter().for_each(|&index| {
            before.push(before[before.len() - 1] + self.instructions[index].cost.total.abs())
        });
        let jumps = self.listed.iter().enumerate().filter_map(|(from, &index)| {
            let Some(Target::Within(target)) = self.instructions[index].target else { return None };
            let to = self.listed.binary_search(&target).ok()?;
            Some(Jump { from, to, weight: before[from.max(to) + 1] - before[from.min(to)] })
        });
        jumps.collect()
    }

    /// The id of an instruction in the listing in address order.
    fn id(&self, index: usize) -> Option<String> {
        self.listed.binary_search(&index).ok()?;
        let library = |symbol: SymbolId| self.context.report.profile.symbols[symbol].library;
        let is_elsewhere = self
            .detail
            .symbols
            .first()
            .is_some_and(|&(first, _)| library(first) != library(self.used.symbol));
        let suffix = if is_elsewhere {
            format!("-{}", library(self.used.symbol).index())
        } else {
            String::new()
        };
        Some(self.context.id(&format!("{}{suffix}", self.instructions[index].address)))
    }

    fn rows(&self, indexes: &[usize], is_whole: bool) -> Vec<Row<'a>> {
        let numbers = &self.context.report.keys.instructions;
        let whence = |index: usize| {
            (
                self.used.places.get(index),
                self.instructions[index]
                    .scopes
                    .last()
                    .map(|scope| (&scope.function, &scope.file, scope.line)),
            )
        };
        let rows = indexes.iter().enumerate().map(|(place, &index)| {
            let instruction = &self.instructions[index];
            let text = self.context.report.instruction_text(self.used.symbol, instruction);
            let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
            let is_new_origin = place == 0 || whence(indexes[place - 1]) != whence(index);
            let is_linkable = is_whole && (self.is_sampled(index) || instruction.is_jumped_to);
            Row {
                id: is_linkable.then(|| self.id(index)).flatten(),
                number: numbers.get(&(self.used.symbol, instruction.address)).copied(),
                gutter: self.context.gutter(instruction.cost),
                heat: Share::new(instruction.cost.total / self.total).percent,
                address: format!("{:x}", instruction.address.0),
                jumps: String::new(),
                metrics: match is_whole {
                    true => dimensions::cells(self.context, |it| {
                        it.instruction(self.used.symbol, instruction.address).total
                    }),
                    false => Markup::default(),
                },
                mnemonic,
                operands,
                jump_href: match instruction.target {
                    Some(Target::Within(target)) => self.id(target).map(|id| format!("#{id}")),
                    _ => None,
                },
                target: self.named_target(instruction),
                closed_loop: self.closed_loop(index),
                origin: if is_new_origin {
                    self.origin(index, is_whole, place > 0)
                } else {
                    Vec::new()
                },
            }
        });
        rows.collect()
    }

    /// `loop of 9 instructions: 62.0% of the function`, for the jump that closes a notable one.
    fn closed_loop(&self, index: usize) -> Option<(String, String)> {
        let closed = self.used.loops.iter().find(|it| it.last == index)?;
        let key = format!("{}:{index}", self.used.symbol.index() + 1);
        if !closed.is_notable || !self.context.has_figures() {
            return Some((key, String::new()));
        }
        let length = counted(closed.last - closed.first + 1, "instruction");
        let share = percent(closed.weight / self.total);
        Some((key, format!("loop of {length}: {share} of the function")))
    }

    fn loops(&self) -> String {
        let numbers = &self.context.report.keys.instructions;
        let number = |it: &ListedInstruction| numbers.get(&(self.used.symbol, it.address));
        let loops = self.used.loops.iter().filter_map(|it| {
            let mut sampled = self.instructions[it.first..=it.last].iter().filter_map(number);
            let from = sampled.next()?;
            Some(format!("{} {} {from} {}", it.first, it.last, sampled.next_back().unwrap_or(from)))
        });
        Vec::from_iter(loops).join(",")
    }

    fn named_target(&self, instruction: &ListedInstruction) -> Option<Markup> {
        let Some(Target::Symbol(callee)) = &instruction.target else { return None };
        let Callee { name, start, offset } = &**callee;
        let library = self.context.report.profile.symbols[self.used.symbol].library;
        let Report { survey: Survey { listings, redactor, .. }, keys, .. } = self.context.report;
        let name = redactor.name(name);
        let owner = keys.behind_stub(&name).or(listings.assembly.owner(library, *start));
        let name = if *offset == 0 { name } else { format!("{name}+{offset:#x}") };
        Some(
            self.context
                .name_link(&name, owner.and_then(|owner| self.context.href(Page::Function(owner)))),
        )
    }

    /// The function's own line, then the innermost function that was inlined there.
    fn origin(&self, index: usize, is_whole: bool, follows_other_code: bool) -> Vec<Markup> {
        let Some((line, depth)) = self.used.places.get(index) else { return Vec::new() };
        let mut origin = Vec::new();
        let inlined = self.instructions[index].scopes.get(depth + 1..).and_then(<[_]>::last);
        // Under a source line, its number only marks where inlined code ends.
        let with_own_line = is_whole
            || (follows_other_code
                && inlined.is_none()
                && self.instructions[index].scopes.iter().any(|scope| scope.function.is_some()));
        if with_own_line && let Some(number) = line.line {
            origin.push(Markup::of(&Link {
                text: format!("line {number}"),
                href: self.context.line_href(self.detail.function, line),
                title: None,
            }));
        }
        if let Some((scope, declaration)) =
            inlined.and_then(|scope| Some((scope, scope.function.as_ref()?)))
        {
            let (function, line) = self.context.report.listings.assembly.identify(scope);
            let redactor = self.context.report.redactor;
            let place = scope
                .file
                .as_deref()
                .zip(scope.line)
                .map(|(file, line)| format!(", {}:{line}", file_name(&redactor.path(file))));
            let name = redactor.name(&declaration.name);
            let short = self.context.report.shortened(&name);
            origin.push(Markup::of(&Link {
                text: format!(
                    "inlined from {}{}",
                    crate::text::abridged(&short, 60),
                    place.unwrap_or_default()
                ),
                href: function.and_then(|function| self.context.line_href(function, line)),
                title: None,
            }));
        }
        origin
    }
}
