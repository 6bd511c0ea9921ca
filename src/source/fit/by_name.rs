//! Finds a function by its name, and holds its sampled lines against the definitions of that name.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;

use super::names::{Written, class_of, host_of, written};
use super::{Claim, Evidence, Extent, Fit, Reader, mentions, outside, shown};
use crate::profile::{Phrase, Value, phrase};
use crate::source::Language;
use crate::source::outline::{Definition, Kind, masked_name};
use crate::text::pattern;

/// Of a longer statement at the top level, only the sampled lines are quoted.
const LONGEST_STATEMENT: u32 = 10;

/// A line from which a compiler makes functions: an annotation, the head of a type, or a call of
/// Ruby's that defines methods.
static GENERATES: LazyLock<Regex> = LazyLock::new(|| {
    let text = r"^(?:#\[|@\w)|\b(?:class|struct|enum|interface|record|object|trait|impl|type) +[\w<]|\b(?:define_\w*method|attr_\w+|\w+_eval|delegate|def_delegators?)\b";
    pattern(text)
});
/// How a closure starts, in any language.
static CLOSURE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"->|=>|\|.*\||\] ?[({]|\b(?:func|fun|function|async|do)\b"));

impl Reader<'_> {
    pub(super) fn by_name(&self, claim: &Claim) -> Fit {
        let mut fit = match written(claim.name, self.text.language) {
            _ if !self.outline.is_sound => self.sampled_lines(claim, Evidence::Silent),
            Written::TopLevel => self.top_level(claim),
            Written::As(name) if self.is_class_body(&name) => self.top_level(claim),
            _ if matches!(self.text.language, Language::Nameless | Language::Unknown) => {
                self.loosely(claim)
            }
            Written::As(name) => self.function(claim, &name),
            Written::Constructor(class) => self.constructor(claim, &class),
            Written::Nameless => self.closure(claim),
        };
        let has_foreign_lines = claim.hides_inlining && self.text.language == Language::JavaScript;
        if let Some(why) = self.past_end(claim).or_else(|| self.without_code(claim))
            && !has_foreign_lines
            && !matches!(fit.evidence, Evidence::Contradiction(_))
        {
            fit.evidence = Evidence::Contradiction(why);
        }
        fit.extent.others.extend(claim.deopt_lines.iter().filter(|_| claim.lines.is_empty()));
        fit
    }

    /// Python runs the body of a class as a function of the class's name.
    fn is_class_body(&self, name: &str) -> bool {
        let mut kinds = self.outline.named(name).map(|it| it.kind).peekable();
        self.text.language == Language::Python
            && kinds.peek().is_some()
            && kinds.all(|it| it == Kind::Type)
    }

    /// A runtime places the start of a file on line 1, whatever is there.
    fn without_code(&self, claim: &Claim) -> Option<Phrase> {
        let mut lines =
            claim.lines.keys().filter(|&line| *line > 1 && self.text.line_numbers().contains(line));
        let line = Value::Ordinal(*lines.find(|&&line| self.code(line).is_empty())?);
        Some(phrase!("samples of {} fall on line {}, which has no code", shown(claim), line))
    }

    fn sampled_lines(&self, claim: &Claim, evidence: Evidence) -> Fit {
        Fit {
            extent: Extent { others: claim.lines.keys().copied().collect(), ..Extent::default() },
            evidence,
        }
    }

    fn statements(&self, claim: &Claim, evidence: Evidence) -> Fit {
        let mut fit = self.sampled_lines(claim, evidence);
        if self.text.language == Language::Python {
            let statements = claim.lines.keys().map(|&line| self.outline.statement_at(line));
            fit.extent
                .bodies
                .extend(statements.filter(|it| it.end() - it.start() < LONGEST_STATEMENT));
            fit.extent.bodies.dedup();
        }
        fit
    }

    fn top_level(&self, claim: &Claim) -> Fit {
        let is_in_function = |&line: &u32| {
            let scope =
                self.outline.around(line).find(|it| it.kind != Kind::Block && line > it.body);
            scope.is_some_and(|it| it.kind == Kind::Function)
        };
        // A class in a function runs as a part of neither, and other languages have inlined lines here.
        let is_module = self.text.language == Language::Python && claim.name == "<module>";
        let stray = claim.lines.keys().copied().filter(|_| is_module).find(is_in_function);
        self.statements(
            claim,
            stray.map_or(Evidence::Silent, |it| Evidence::Contradiction(outside(claim, it))),
        )
    }

    fn function(&self, claim: &Claim, name: &str) -> Fit {
        let (mut extent, mut fault, mut exact) = (Extent::default(), None, None);
        let mut is_found = false;
        let is_defined = self.outline.named(name).any(|it| it.kind == Kind::Function);
        for line in claim.all_lines().filter(|line| self.text.line_numbers().contains(line)) {
            let is_declaration = claim.is_declared && claim.defined_line() == Some(line);
            let functions = || self.outline.around(line).filter(|it| it.kind == Kind::Function);
            let own = self
                .outline
                .named(name)
                .rfind(|it| it.kind == Kind::Function && it.lines.contains(&line));
            let own = own.or_else(|| functions().find(|it| self.is_renamed(it, name, claim)));
            match own {
                // Debug information may give the line of a prototype, or of C++'s `using`.
                _ if is_declaration
                    && self.text.language == Language::C
                    && own.is_none_or(|it| line > it.body)
                    && mentions(self.code(line), name) =>
                {
                    extent.others.insert(line);
                }
                Some(own)
                    if is_declaration
                        && line > own.body
                        && !self.is_generated(line, name, true) =>
                {
                    fault = fault.or(Some(line));
                }
                Some(_) if self.is_of_another_class(claim, name, line) => {
                    fault = fault.or(Some(line));
                }
                Some(own) => {
                    is_found |= own.name == masked_name(name);
                    exact = exact.or((is_declaration && own.header == line).then_some(line));
                    extent
                        .bodies
                        .extend((!extent.bodies.contains(&own.lines)).then(|| own.lines.clone()));
                }
                None if self.is_generated(line, name, is_defined) => _ = extent.others.insert(line),
                None if claim.hides_inlining
                    && is_defined
                    && !is_declaration
                    && functions().next().is_some() =>
                {
                    extent.others.insert(line);
                }
                None => fault = fault.or(Some(line)),
            }
        }
        let lacks = || phrase!("it has no function {}", Value::name(name));
        let evidence = match fault {
            Some(line) if is_defined && claim.defined_line() == Some(line) => {
                Evidence::Contradiction(phrase!(
                    "{} is not on its recorded line, {}",
                    shown(claim),
                    Value::Ordinal(line)
                ))
            }
            Some(line) if is_defined && self.text.language != Language::JavaScript => {
                Evidence::Contradiction(outside(claim, line))
            }
            Some(line) if is_defined => Evidence::Doubt(outside(claim, line)),
            Some(_) if self.text.language.names_every_function() => {
                Evidence::Contradiction(lacks())
            }
            Some(_) => Evidence::Doubt(lacks()),
            None if !is_defined
                && extent.bodies.is_empty()
                && extent.others.is_empty()
                && !claim.lines.is_empty() =>
            {
                Evidence::Doubt(lacks())
            }
            None if is_found => Evidence::Found(exact),
            None => Evidence::Silent,
        };
        Fit { extent, evidence }
    }

    /// Whether the method's own class has it elsewhere in the file.
    fn is_of_another_class(&self, claim: &Claim, name: &str, line: u32) -> bool {
        let names_classes = matches!(
            self.text.language,
            Language::Python | Language::Java | Language::Indented { .. }
        );
        let Some(class) = class_of(claim.name).filter(|_| names_classes) else { return false };
        let classes = self.outline.named(&class).filter(|it| it.kind == Kind::Type);
        let is_in_class = |line| classes.clone().any(|it| it.lines.contains(&line));
        !is_in_class(line) && self.outline.named(name).any(|it| is_in_class(it.header))
    }

    /// Whether a macro or the linker could have given this definition the sampled name.
    fn is_renamed(&self, definition: &Definition, name: &str, claim: &Claim) -> bool {
        let (language, written) = (self.text.language, &definition.name);
        let [name, lower] = [name, written].map(str::to_lowercase);
        let [short, long] =
            if name.len() < lower.len() { [&name, &lower] } else { [&lower, &name] };
        let is_affixed =
            long.ends_with(&format!("_{short}")) || long.starts_with(&format!("{short}_"));
        // Go's `//go:linkname timeSleep time.Sleep`.
        let is_linked = || {
            let above = (definition.header.saturating_sub(3)..definition.header)
                .filter_map(|it| self.text.line(it));
            above.into_iter().any(|line| {
                line.starts_with("//go:linkname") && line.to_lowercase().contains(&name)
            })
        };
        let is_macro = written.starts_with('$')
            || (language == Language::C && !written.contains(char::is_lowercase));
        // C's headers rename functions at will, and two files rarely start one on the same line.
        let is_in_place = language == Language::C
            && claim.is_declared
            && claim.defined_line() == Some(definition.header);
        language.is_native() && (is_affixed || is_macro || is_in_place || is_linked())
    }

    /// Whether this line can be the source of a function that is not written on it.
    fn is_generated(&self, line: u32, name: &str, is_defined: bool) -> bool {
        let (code, language) = (self.code(line), self.text.language);
        let mut around = self.outline.around(line);
        let scope = around.clone().find(|it| matches!(it.kind, Kind::Function | Kind::Type));
        let is_in_type = scope.is_some_and(|it| it.kind == Kind::Type);
        // Rust's derived code lies on the fields, and a record's or a data class's on its parameters.
        let is_derived =
            scope.is_some_and(|it| is_in_type && (language == Language::Rust || line <= it.body));
        let is_macro_name = language == Language::C
            && scope.is_none()
            && !code.is_empty()
            && !code.contains(|c: char| c.is_lowercase() || c == '=');
        // Kotlin's `getSize` is `val size`, and C#'s `get_Size` is `Size`.
        let property = ["get_", "set_", "get", "set", "is", "with"]
            .iter()
            .find_map(|it| name.strip_prefix(it));
        let is_member = |code: &str| {
            [name]
                .into_iter()
                .chain(property)
                .any(|it| !it.is_empty() && mentions(&code.to_lowercase(), &it.to_lowercase()))
        };
        let has_members = !is_defined
            && !matches!(language, Language::Python | Language::Go | Language::Rust | Language::C);
        match language {
            Language::Python => false,
            _ if is_derived || is_macro_name || GENERATES.is_match(code) => true,
            _ => {
                (has_members && is_member(code))
                    || around.any(|it| {
                        let header = self.code(it.header);
                        let defines_methods = matches!(language, Language::Indented { .. })
                            && it.kind == Kind::Block
                            && GENERATES.is_match(header)
                            && !is_in_type;
                        // A macro that is only a constant makes no code.
                        (it.kind == Kind::Macro
                            && self.code_in(&it.lines).contains(['(', '[', '{']))
                            || defines_methods
                            || (has_members && it.kind != Kind::Type && is_member(header))
                    })
            }
        }
    }

    /// Its lines are those of the written constructor, of the fields, and of the class's head.
    fn constructor(&self, claim: &Claim, class: &str) -> Fit {
        let mut fit = self.sampled_lines(claim, Evidence::Silent);
        let written = self.outline.named(class).filter(|it| it.kind == Kind::Function);
        let sampled = written.filter(|it| claim.all_lines().any(|line| it.lines.contains(&line)));
        fit.extent.bodies.extend(sampled.map(|it| it.lines.clone()));
        // The JVM makes up nested classes too.
        let is_named = !claim.name.contains('$') && self.text.language == Language::Java;
        if is_named && self.outline.named(class).next().is_none() {
            fit.evidence =
                Evidence::Contradiction(phrase!("it has no class {}", Value::name(class)));
        }
        fit
    }

    fn closure(&self, claim: &Claim) -> Fit {
        if self.text.language == Language::Python {
            let word = match claim.name.rsplit('.').next().unwrap_or_default() {
                "<lambda>" => "lambda",
                "<genexpr>" | "<listcomp>" | "<setcomp>" | "<dictcomp>" => "for",
                _ => return self.statements(claim, Evidence::Silent),
            };
            let is_stray =
                |&line: &u32| !mentions(self.code_in(&self.outline.statement_at(line)), word);
            let stray = claim.lines.keys().copied().find(is_stray);
            let evidence = stray.map(|line| Evidence::Contradiction(outside(claim, line)));
            return self.statements(claim, evidence.unwrap_or(Evidence::Silent));
        }
        let stray = host_of(claim.name).and_then(|host| self.outside_host(claim, &host));
        let mut fit = self.sampled_lines(claim, stray.unwrap_or(Evidence::Silent));
        fit.extent.bodies.extend(self.closure_body(claim));
        fit.extent.others.extend(claim.defined_line().filter(|_| claim.is_declared));
        fit
    }

    /// A closure's line lies in its host, or else looks like a closure's, since compilers also name
    /// one after the function that its host was inlined into.
    fn outside_host(&self, claim: &Claim, host: &str) -> Option<Evidence> {
        let could_be_own = |line: u32| {
            let is_own = |it: &Definition| match it.kind {
                Kind::Function if claim.hides_inlining || it.name == masked_name(host) => true,
                Kind::Block => self.starts_closure(it.header),
                _ => false,
            };
            // The body of a closure without braces can start on the line after its head.
            (line - 1..=line).any(|it| self.starts_closure(it))
                || self.outline.around(line).any(is_own)
                || self.is_generated(line, host, true)
        };
        let mut lines = claim.lines.keys().filter(|it| self.text.line_numbers().contains(it));
        let why = outside(claim, *lines.find(|&&line| !could_be_own(line))?);
        let is_defined = self.outline.named(host).any(|it| it.kind == Kind::Function);
        Some(if is_defined { Evidence::Contradiction(why) } else { Evidence::Doubt(why) })
    }

    fn starts_closure(&self, line: u32) -> bool {
        // A function's own head looks like one in Go, in Kotlin and often in Rust.
        let is_head = |it: &Definition| {
            it.kind == Kind::Function && it.header == line && *it.lines.end() > line
        };
        CLOSURE.is_match(self.code(line)) && !self.outline.around(line).any(is_head)
    }

    /// The block that starts where it is declared, or else the closure around its first sampled line.
    fn closure_body(&self, claim: &Claim) -> Option<RangeInclusive<u32>> {
        let Some(declared) = claim.defined_line().filter(|_| claim.is_declared) else {
            let around = self.outline.around(*claim.lines.keys().next()?);
            let mut blocks = around.take_while(|it| it.kind == Kind::Block);
            let is_closure = |it: &&Definition| CLOSURE.is_match(self.code(it.header));
            return blocks.find(is_closure).map(|it| it.lines.clone());
        };
        // The brace of C++'s operators may stand on a line of its own.
        let starts_here = |it: &&Definition| {
            it.header == declared || (it.header == declared + 1 && self.code(it.header) == "{")
        };
        let blocks = self
            .outline
            .around(declared + 1)
            .filter(|it| matches!(it.kind, Kind::Block | Kind::Function));
        blocks.filter(starts_here).last().map(|it| declared..=*it.lines.end())
    }

    /// In a language of unknown syntax, a function is the outermost block whose first line has a
    /// part of its name.
    fn loosely(&self, claim: &Claim) -> Fit {
        let name = masked_name(claim.name).to_lowercase();
        let has_name = |code: &str| {
            let words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            words
                .filter(|it| it.len() >= name.len().min(3) && !it.is_empty())
                .any(|it| name.contains(&it.to_lowercase()))
        };
        let mut fit = self.sampled_lines(claim, Evidence::Silent);
        for line in claim.all_lines() {
            let is_own = |it: &&Definition| {
                claim.defined_line() == Some(it.header) || has_name(self.code(it.header))
            };
            let own = self.outline.around(line).find(is_own).map(|it| it.lines.clone());
            let bodies = &mut fit.extent.bodies;
            bodies.extend(own.filter(|it| !bodies.contains(it)));
        }
        let has_words = matches!(written(claim.name, self.text.language), Written::As(_));
        if !fit.extent.bodies.is_empty() {
            fit.evidence = Evidence::Found(None);
        } else if self.text.language == Language::Unknown
            && has_words
            && !has_name(self.code_in(&self.text.line_numbers()))
        {
            fit.evidence = Evidence::Doubt(phrase!("it has no function {}", shown(claim)));
        }
        fit
    }
}
