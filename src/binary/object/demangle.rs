//! Turns a linker's name for a function into the programmer's.

use std::sync::LazyLock;

use msvc_demangler::DemangleFlags;
use regex::Regex;

use crate::guard::contain::contain;
use crate::text::pattern;

/// Marks the stub through which a function of another library is called.
pub const STUB_SUFFIX: &str = "@plt";
/// The compiler replaces longer names by a hash.
const LONGEST_MSVC_NAME: usize = 4096;
/// What compilers append to the name of a copy or a part of a function.
const CLONES: [&str; 8] =
    ["cold", "constprop", "isra", "part", "llvm", "lto_priv", "localalias", "__uniq"];

/// The bare name, without a hash or the suffix of a compiler's clone.
pub fn demangle(symbol: &str) -> String {
    let (function, stub) =
        symbol.split_at(symbol.strip_suffix(STUB_SUFFIX).unwrap_or(symbol).len());
    contain(|| Ok(by_scheme(function) + stub)).unwrap_or_else(|_| symbol.to_owned())
}

/// Like `demangle`, for a name from a profile. That may be of any language, and the recorder may
/// have done some or all of the work. `None` if the name stays as it is.
pub fn demangle_recorded(recorded: &str) -> Option<String> {
    static MANGLED: LazyLock<Regex> = LazyLock::new(|| {
        // DTrace puts the module and a backtick first, and WebAssembly's tools a dollar sign.
        // After an at sign comes the symbol's version, or `plt`.
        pattern(r"^(?:([^`]*`)|\$)?(?:(__?[ZR][^\s@+]+)(@\S+)?|(\?\S+))(\+0x[[:xdigit:]]+)?$")
    });
    let name = match MANGLED.captures(recorded) {
        Some(parts) => {
            let part = |index| parts.get(index).map_or("", |part| part.as_str());
            let symbol = parts.get(2).or(parts.get(4))?.as_str();
            let name = Some(demangle(symbol)).filter(|name| name != symbol)?;
            let stub = if part(3) == STUB_SUFFIX { STUB_SUFFIX } else { "" };
            [part(1), &name, stub, part(5)].concat()
        }
        None => finish_demangling(recorded)?,
    };
    (name != recorded && !name.is_empty()).then_some(name)
}

/// Removes the hashes, escapes and marks of clones that other demanglers leave.
fn finish_demangling(name: &str) -> Option<String> {
    static LEFTOVERS: LazyLock<Regex> = LazyLock::new(|| {
        let leftovers = [
            // Only a number shows a suffix to be a clone's: Go's `main.cold` is no part of `main`.
            &format!(r"(?:\.cold)?(?:\.(?:{})\.[0-9]+)+(?:\.cold)?$", CLONES.join("|")),
            r"(?: \[clone \.[^\]]*\])+$",
            // Rust's hashes: of a legacy name, and of a crate in a v0 name.
            r"::h[0-9a-f]{16}(?:\.[\.0-9A-Za-z_]+)?$",
            r"\[[0-9a-f]{12,16}\](::)",
        ];
        pattern(&leftovers.join("|"))
    });
    let has_escapes = name.contains("::") && (name.contains("$LT$") || name.contains("$u7b$"));
    if !has_escapes && !LEFTOVERS.is_match(name) {
        return None;
    }
    let name = LEFTOVERS.replace_all(name, "$1");
    if !has_escapes {
        return Some(name.into_owned());
    }
    // A C++ demangler has split a legacy Rust name into its parts, so joining them restores it.
    let parts: String = name.split("::").map(|part| format!("{}{part}", part.len())).collect();
    let symbol = format!("_ZN{parts}E");
    Some(rustc_demangle::try_demangle(&symbol).map_or(name.into_owned(), |it| format!("{it:#}")))
}

fn by_scheme(symbol: &str) -> String {
    if symbol.starts_with('?') && symbol.len() <= LONGEST_MSVC_NAME {
        let flags = DemangleFlags::NO_ACCESS_SPECIFIERS
            | DemangleFlags::NO_FUNCTION_RETURNS
            | DemangleFlags::NO_MEMBER_TYPE
            | DemangleFlags::NO_MS_KEYWORDS
            | DemangleFlags::NO_CLASS_TYPE
            | DemangleFlags::SPACE_AFTER_COMMA
            | DemangleFlags::HUG_TYPE;
        return msvc_demangler::demangle(symbol, flags)
            .map_or_else(|_| symbol.to_owned(), |name| name.replace("(void)", "()"));
    }
    // Legacy Rust names are valid C++ names too; only their trailing hash tells them apart.
    if let Ok(rust) = rustc_demangle::try_demangle(symbol) {
        let (bare, hashed) = (format!("{rust:#}"), rust.to_string());
        if bare != hashed || !symbol.trim_start_matches('_').starts_with("ZN") {
            return without_clone_suffix(&bare).to_owned();
        }
    }
    let symbol = without_clone_suffix(symbol);
    if symbol.starts_with("_Z") || symbol.starts_with("__Z") {
        let options = cpp_demangle::DemangleOptions::new().no_return_type();
        let parsed = cpp_demangle::Symbol::new(symbol).ok();
        if let Some(name) = parsed.and_then(|parsed| parsed.demangle_with_options(&options).ok()) {
            return name;
        }
    }
    symbol.to_owned()
}

/// `run.constprop.0` and `run.cold` are parts of `run`.
fn without_clone_suffix(mut symbol: &str) -> &str {
    loop {
        let unnumbered = symbol.trim_end_matches(|c: char| c.is_ascii_digit());
        match unnumbered.strip_suffix('.').unwrap_or(symbol).rsplit_once('.') {
            Some((rest, kind)) if CLONES.contains(&kind) => symbol = rest,
            _ => return symbol,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::demangle;

    #[test]
    fn deep_nesting_does_not_overflow_the_stack() {
        for depth in [100, 1300, 100_000] {
            let symbol = format!("?f@@YAX{}H@Z", "PEA".repeat(depth));
            let name = demangle(&symbol);
            assert!(name == symbol || name == format!("f(int{})", "*".repeat(depth)), "{name}");
        }
    }

    #[test]
    fn each_scheme_gets_its_own_demangler() {
        for (symbol, name) in [
            ("_ZN5words4main17h0123456789abcdefE", "words::main"),
            ("_RNvCs1234_5words4main", "words::main"),
            ("_ZN5shape6Circle4areaEv", "shape::Circle::area()"),
            ("_ZN5shape4growIiEEvT_.isra.0.cold", "shape::grow<int>(int)"),
            ("hash_range.constprop.0", "hash_range"),
            ("main.func1", "main.func1"),
            ("?area@Circle@shape@@QEAANH@Z", "shape::Circle::area(int)"),
            ("_ZN5shape6Circle4areaEv@plt", "shape::Circle::area()@plt"),
            ("?", "?"),
            ("f", "f"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
    }
}
