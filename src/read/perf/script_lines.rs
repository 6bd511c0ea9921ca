//! The lines that `perf script` prints below a sample's first.

use crate::profile::ScriptPlace;

/// `address symbol+offset (library)`
#[derive(Default)]
pub struct FrameLine<'a> {
    pub address: u64,
    pub symbol: Option<&'a str>,
    pub offset: Option<u64>,
    pub library: Option<&'a str>,
    pub is_inlined: bool,
    /// It ends as only a whole line does, in a library or `(inlined)`.
    pub is_closed: bool,
}

impl<'a> FrameLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim_ascii();
        let (address, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        let mut frame = Self { address: u64::from_str_radix(address, 16).ok()?, ..Self::default() };
        let mut rest = rest.trim_ascii_start();
        if let Some(start) = rest.strip_suffix("(inlined)") {
            (rest, frame.is_inlined, frame.is_closed) = (start.trim_end(), true, true);
        }
        if let Some((symbol, library)) = split_library(rest) {
            frame.library = Some(library).filter(|&path| !matches!(path, "[unknown]" | "unknown"));
            (rest, frame.is_closed) = (symbol.trim_end(), true);
        }
        if let Some((symbol, offset)) = split_offset(rest) {
            (rest, frame.offset) = (symbol, Some(offset));
        }
        frame.symbol = Some(rest).filter(|&name| !name.is_empty() && name != "[unknown]");
        Some(frame)
    }
}

fn split_offset(text: &str) -> Option<(&str, u64)> {
    let (symbol, digits) = text.rsplit_once("+0x")?;
    Some((symbol, u64::from_str_radix(digits, 16).ok()?))
}

/// Both a symbol and a path can hold brackets, and a library can have any name.
fn split_library(text: &str) -> Option<(&str, &str)> {
    let openings = || {
        let all = text.match_indices('(').map(|(at, _)| at);
        all.filter(|&at| at == 0 || text[..at].ends_with(' '))
    };
    let follows_offset = |&at: &usize| {
        let before = text[..at].trim_end().trim_end_matches(|it: char| it.is_ascii_hexdigit());
        before.ends_with("+0x")
    };
    let starts_path = |&at: &usize| text[at + 1..].starts_with(['/', '[']);
    let opening = (openings().find(follows_offset))
        .or_else(|| last_group(text).filter(|&at| openings().any(|opening| opening == at)))
        .or_else(|| openings().rfind(starts_path))?;
    // Fields such as `phys_addr` follow the library.
    let (library, _) = text[opening + 1..].rsplit_once(')')?;
    // Without the field `dso`, the brackets of `run (app.js:3:14)` are part of a JIT's name.
    let is_place = library.rsplit_once(':').is_some_and(|(_, line)| line.parse::<u32>().is_ok());
    (!is_place).then_some((&text[..opening], library))
}

/// Where the bracket opens that closes at the end of the text.
fn last_group(text: &str) -> Option<usize> {
    let mut depth = 1;
    text.strip_suffix(')')?.bytes().rposition(|byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth == 0
    })
}

/// The line that `-F +srcline` prints below a frame, and whether that frame is inlined.
pub fn source_line(line: &str) -> (Option<ScriptPlace<'_>>, bool) {
    let place = line.strip_suffix("(inlined)");
    let parsed = ScriptPlace::parse_url(place.unwrap_or(line).trim());
    (parsed.filter(|place| !matches!(place.url, "" | "??")), place.is_some())
}

/// What `-F +srccode` prints: a bar, a line's number in nine columns, and its text.
pub fn is_source_code(line: &str) -> bool {
    let Some(rest) = line.strip_prefix('|') else { return false };
    rest.get(..9).unwrap_or(rest).trim_end().parse::<u32>().is_ok()
}

/// What `-F +brstackinsn` prints: a function's label, or an address and its instruction.
pub fn is_disassembly(line: &str) -> bool {
    let is_label = line.ends_with(':') && FrameLine::parse(line).is_none();
    line.starts_with('\t') && (is_label || line.contains("\tinsn: ") || line.contains("\tilen: "))
}

/// Leaves out the instruction, registers and branches, which follow a sample's last frame.
pub fn without_machine_state(line: &str) -> &str {
    let starts_state = |rest: &str| {
        let is_branch = || rest.split(' ').next().is_some_and(|word| word.contains("/0x"));
        ["ilen: ", "insn: ", "ABI:", "IPC: "].iter().any(|label| rest.starts_with(label))
            || (rest.starts_with("0x") && is_branch())
    };
    let mut spaces = memchr::memchr_iter(b' ', line.as_bytes());
    spaces.find(|&at| starts_state(&line[at + 1..])).map_or(line, |at| line[..at].trim_end())
}
