//! The names that engines give to their functions and generated code.

use super::{FunctionId, Position, Profile, Strings, TOP_LEVEL, Tier};

/// A function's name and the place of its definition, as an engine writes them.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ScriptPlace<'a> {
    pub name: &'a str,
    pub url: &'a str,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

impl<'a> ScriptPlace<'a> {
    /// `url:line` or `url:line:column`. Numbers are taken from the right, since URLs hold colons.
    pub fn parse_url(text: &'a str) -> Option<Self> {
        let (rest, last) = split_number(text)?;
        let (url, line, column) = match split_number(rest) {
            Some((url, line)) => (url, line, Some(last)),
            None => (rest, last, None),
        };
        // In `loader.js -> script.js`, the last script holds the code.
        let url = url.rsplit(" -> ").next().unwrap_or(url);
        Some(Self { name: "", url, line: Some(line), column })
    }

    /// SpiderMonkey's and JavaScriptCore's `name (url:line:column)`.
    pub fn parse_bracketed(text: &'a str) -> Option<Self> {
        let (name, place) = text.strip_suffix(')')?.split_once(" (")?;
        Some(Self { name, ..Self::parse_url(place)? })
    }

    /// V8's `name url:line:column`, where both the name and the URL may hold spaces.
    pub fn parse_spaced(text: &'a str) -> Option<Self> {
        let starts_url = |rest: &str| {
            let word = rest.split(' ').next().unwrap_or(rest);
            word.starts_with(['/', '\\']) || word.contains(':')
        };
        let mut spaces = text.match_indices(' ').map(|(at, _)| at);
        let at = spaces.find(|&at| starts_url(&text[at + 1..]))?;
        Some(Self { name: &text[..at], ..Self::parse_url(&text[at + 1..])? })
    }

    /// Any of the forms; text without a place is all name.
    pub fn parse(text: &'a str) -> Self {
        Self::parse_bracketed(text)
            .or_else(|| Self::parse_spaced(text))
            .or_else(|| Self::parse_url(text))
            .unwrap_or(Self { name: text, ..Self::default() })
    }

    /// The name, with nameless code at the very start of a script told from a nameless function.
    pub fn function_name(&self) -> &'a str {
        let at_start = self.line == Some(1) && self.column.is_none_or(|column| column <= 1);
        if self.name.is_empty() && at_start { TOP_LEVEL } else { self.name }
    }

    pub fn add_to(&self, profile: &mut Profile) -> FunctionId {
        let source = (!self.url.is_empty()).then(|| profile.add_source(self.url));
        profile.add_script_function(
            self.function_name(),
            Position::new(source, self.line, self.column),
        )
    }
}

fn split_number(text: &str) -> Option<(&str, u32)> {
    let (rest, digits) = text.rsplit_once(':')?;
    let number = digits.parse().ok().filter(|_| !digits.starts_with('+'))?;
    Some((rest, number))
}

/// The name of generated code in a jitdump or perf map, such as `JS:*render app.js:3:14`.
#[derive(Debug, PartialEq, Eq)]
pub struct JitName<'a> {
    pub function: ScriptPlace<'a>,
    pub tier: Option<Tier>,
}

pub const V8_PREFIXES: [&str; 5] = ["JS:", "Script:", "Eval:", "LazyCompile:", "Function:"];

const WORD_PREFIXES: [(&str, Tier); 15] = [
    ("Interpreter: ", Tier::Interpreter),
    ("BaselineInterpreter: ", Tier::BaselineInterpreter),
    ("Baseline: ", Tier::Baseline),
    ("Ion: ", Tier::Ion),
    ("Wasm: ", Tier::WasmOptimized),
    ("WasmBaseline: ", Tier::WasmBaseline),
    ("LLInt: ", Tier::Interpreter),
    ("Baseline JIT code for ", Tier::Baseline),
    ("DFG JIT code for DFG: ", Tier::Dfg),
    ("FTL B3 code for FTL: ", Tier::Ftl),
    ("JSC-Baseline: ", Tier::Baseline),
    ("JSC-DFG: ", Tier::Dfg),
    ("JSC-FTL: ", Tier::Ftl),
    ("JSC-WasmBBQ: ", Tier::WasmBaseline),
    ("JSC-WasmOMG: ", Tier::WasmOptimized),
];

impl<'a> JitName<'a> {
    /// `None` for stubs, builtins and everything else that is not a function's code.
    pub fn parse(name: &'a str, strings: &mut Strings) -> Option<Self> {
        if let Some(rest) = V8_PREFIXES.iter().find_map(|prefix| name.strip_prefix(prefix)) {
            // `JS::Call` is C++.
            return (!rest.starts_with(':')).then(|| Self::parse_v8(rest, strings));
        }
        let (rest, tier) = WORD_PREFIXES
            .iter()
            .find_map(|&(prefix, tier)| Some((name.strip_prefix(prefix)?, tier)))?;
        let function = match rest.split_once(":[") {
            // JavaScriptCore's `name#hash:[addresses and flags of this compilation]`.
            Some((name, _)) => ScriptPlace { name, ..ScriptPlace::default() },
            None => ScriptPlace::parse(rest),
        };
        Some(Self { function, tier: Some(tier) })
    }

    fn parse_v8(text: &'a str, strings: &mut Strings) -> Self {
        for (suffix, tier) in [("-liftoff", Tier::WasmBaseline), ("-turbofan", Tier::WasmOptimized)]
        {
            if let Some(name) = text.strip_suffix(suffix) {
                let name = name.trim_end_matches(|c: char| c.is_ascii_digit());
                let name = name.strip_suffix('-').unwrap_or(name);
                return Self {
                    function: ScriptPlace { name, ..Default::default() },
                    tier: Some(tier),
                };
            }
        }
        let is_mark = |c: char| c.is_ascii_punctuation() && !"_$#<[(/\\.".contains(c);
        let osr = usize::from(text.starts_with("o+") || text.starts_with("o*"));
        let rest = text[osr..].trim_start_matches(is_mark);
        let tier = Self::v8_tier(&text[..text.len() - rest.len()], strings);
        Self { function: ScriptPlace::parse(rest), tier }
    }

    /// The tier for V8's mark. `o` (on-stack replacement) and `'` (specialised) do not change it.
    pub fn v8_tier(mark: &str, strings: &mut Strings) -> Option<Tier> {
        match mark.trim_start_matches('o').trim_end_matches('\'') {
            // Without a mark, V8 has ruled out optimising the function's bytecode.
            "~" | "" => Some(Tier::Interpreter),
            "^" => Some(Tier::Baseline),
            "+" => Some(Tier::Maglev),
            "*" => Some(Tier::Turbofan),
            "?" => None,
            other => Some(Tier::Other(strings.intern(other))),
        }
    }
}

/// A method and its tier, from the name that .NET gives to one compilation of it:
/// `int64 [Mill] Acme.Mill::Grind(int32)[OptimizedTier1]`.
pub fn dotnet_method<'a>(name: &'a str, strings: &mut Strings) -> Option<(&'a str, Tier)> {
    let (method, tier) = name.strip_suffix(']')?.rsplit_once('[')?;
    let is_word = tier.starts_with(|first: char| first.is_ascii_uppercase())
        && tier.chars().all(|it| it.is_ascii_alphanumeric());
    if !(is_word && method.ends_with(')') && method.contains("::") && method.contains("] ")) {
        return None;
    }
    let tier = match tier {
        "QuickJitted" | "InstrumentedTier" | "MinOptJitted" => Tier::Tier0,
        "PreJIT" | "ReadyToRun" => Tier::ReadyToRun,
        "InstrumentedTierOptimized" => Tier::InstrumentedTier1,
        "OptimizedTier1OSR" => Tier::OsrTier1,
        "OptimizedTier1" | "Optimized" => Tier::Tier1,
        other => Tier::Other(strings.intern(other)),
    };
    Some((method, tier))
}

/// A function, from the name that `python -X perf` gives to its trampoline: `py::Sieve.sift:/app/mill.py`.
pub fn python_function(name: &str) -> Option<ScriptPlace<'_>> {
    let (name, url) = name.strip_prefix("py::")?.split_once(':')?;
    // `py::detail::cast` is C++.
    (!url.starts_with(':')).then_some(ScriptPlace { name, url, ..ScriptPlace::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(name: &str) -> Option<String> {
        let mut strings = Strings::default();
        let JitName { function, tier } = JitName::parse(name, &mut strings)?;
        let tier = tier.map_or("none", |tier| tier.name(&strings));
        Some(format!("{tier}|{}|{}|{}", function.name, function.url, function.line.unwrap_or(0)))
    }

    #[test]
    fn each_engine_is_understood() {
        for (name, expected) in [
            ("JS:*'run /my app/a.js:27:18", "turbofan|run|/my app/a.js|27"),
            ("JS:o+get size C:\\a.js:3:1", "maglev|get size|C:\\a.js|3"),
            ("JS:~ node:fs:5:2", "interpreter||node:fs|5"),
            ("JS:^#hidden a.js:9:4", "baseline|#hidden|a.js|9"),
            ("JS:%next a.js:1:9", "%|next|a.js|1"),
            ("JS:fib-3-liftoff", "wasm-baseline|fib||0"),
            ("Ion: run (http://h:80/a.js:27:18)", "ion|run|http://h:80/a.js|27"),
            ("Baseline: http://h/a.js:2:7", "baseline||http://h/a.js|2"),
            (
                "DFG JIT code for DFG: run#AbCdEf:[0x1->0x2, DFGFunctionCall, 9]",
                "dfg|run#AbCdEf||0",
            ),
        ] {
            assert_eq!(parsed(name).as_deref(), Some(expected));
        }
        for other in ["JS::Call(JSContext*)", "Builtin:ArrayMap", "BaselineIC: GetProp"] {
            assert_eq!(parsed(other), None);
        }
    }
}
