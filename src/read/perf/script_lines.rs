//! The kinds of line that `perf script` prints. `-F` can leave out almost any field.

use crate::profile::{ScriptPlace, Time};

/// `command pid/tid [cpu] time: period event: rest`
#[derive(Default)]
pub struct Header<'a> {
    pub command: &'a str,
    pub pid: Option<i32>,
    pub tid: Option<i32>,
    pub time: Option<Time>,
    pub period: Option<u64>,
    pub event: Option<&'a str>,
    /// The only frame if there is no call chain, or the fields of a tracepoint.
    pub rest: &'a str,
    /// A number that is out of range, and what it stands for.
    pub impossible: Option<(&'a str, &'static str)>,
}

impl<'a> Header<'a> {
    /// Works outwards from the time or the event, because a command can hold spaces and numbers.
    pub fn parse(line: &'a str) -> Option<Self> {
        let mut header = Self::default();
        let is_event = |word: &str| word.ends_with(':') && word.starts_with(char::is_alphabetic);
        let mut before = line;
        if let Some((start, word, rest)) = find_word(line, |word| time(word).is_some()) {
            (before, header.time, header.rest) = (start, time(word), rest);
            let (first, after_first) = first_word(rest);
            let is_digits = first.bytes().all(|byte| byte.is_ascii_digit());
            if is_digits && first.parse::<u64>().is_err() && is_event(first_word(after_first).0) {
                header.impossible = Some((first, "weight"));
            }
            let after_period = if first.parse::<u64>().is_ok() { after_first } else { rest };
            let (second, after_second) = first_word(after_period);
            if is_event(second) {
                (header.event, header.rest) = (second.strip_suffix(':'), after_second);
                header.period = first.parse().ok();
            } else if after_first.is_empty() || u64::from_str_radix(second, 16).is_ok() {
                // A number before a symbol is an address that happens to have no letters.
                header.period = first.parse().ok();
                header.rest = after_period;
            }
        } else if let Some((start, word, rest)) =
            find_word(line, |word| is_event(word) || is_meant_as_time(word))
        {
            if is_meant_as_time(word) {
                return Some(Self { impossible: Some((word, "time")), ..header });
            }
            (before, header.event, header.rest) = (start, word.strip_suffix(':'), rest);
            let (earlier, last) = last_word(before);
            let (_, previous) = last_word(earlier);
            if let (Ok(period), true) = (last.parse(), ids(previous).is_some() || is_cpu(previous))
            {
                (before, header.period) = (earlier, Some(period));
            }
        }
        // The processor's mode, which `-F +misc` adds, and the CPU.
        let is_mode = |word: &str| word.len() <= 3 && word.chars().all(|it| "KUHGg".contains(it));
        for is_skipped in [is_mode, is_cpu] {
            let (earlier, last) = last_word(before);
            if is_skipped(last) && !earlier.is_empty() {
                before = earlier;
            }
        }
        let (earlier, last) = last_word(before);
        if let Some((pid, tid)) = ids(last) {
            (before, header.pid, header.tid) = (earlier, pid, Some(tid));
        }
        header.command = before.trim();
        (header.time.is_some() || header.tid.is_some()).then_some(header)
    }

    /// Whether the line cannot be anything but a header.
    pub fn is_certain(&self) -> bool {
        self.time.is_some() || self.event.is_some() || self.impossible.is_some()
    }
}

/// `address symbol+offset (library)`
#[derive(Default)]
pub struct FrameLine<'a> {
    pub address: u64,
    pub symbol: Option<&'a str>,
    pub offset: Option<u64>,
    pub library: Option<&'a str>,
    pub is_inlined: bool,
}

impl<'a> FrameLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (address, mut rest) = first_word(line);
        let mut frame = Self { address: u64::from_str_radix(address, 16).ok()?, ..Self::default() };
        if let Some(start) = rest.strip_suffix("(inlined)") {
            (rest, frame.is_inlined) = (start.trim_end(), true);
        }
        // Both a C++ name and a path can hold brackets, but only a path starts with `/` or `[`.
        let is_library = |&at: &usize| {
            (at == 0 || rest[..at].ends_with(' ')) && rest[at + 1..].starts_with(['/', '['])
        };
        let opening = rest.rmatch_indices('(').map(|(at, _)| at).find(is_library);
        if let Some((at, whole)) = opening.zip(rest.strip_suffix(')')) {
            frame.library = Some(&whole[at + 1..]).filter(|&path| path != "[unknown]");
            rest = rest[..at].trim_end();
        }
        if let Some((symbol, digits)) = rest.rsplit_once("+0x")
            && let Ok(offset) = u64::from_str_radix(digits, 16)
        {
            (rest, frame.offset) = (symbol, Some(offset));
        }
        frame.symbol = Some(rest).filter(|&name| !name.is_empty() && name != "[unknown]");
        Some(frame)
    }
}

/// The line that `-F +srcline` prints below a frame, and whether that frame is inlined.
pub fn source_line(line: &str) -> (Option<ScriptPlace<'_>>, bool) {
    let place = line.strip_suffix("(inlined)");
    let parsed = ScriptPlace::parse_url(place.unwrap_or(line).trim());
    (parsed.filter(|place| !matches!(place.url, "" | "??")), place.is_some())
}

/// `821.983554:`
fn time(word: &str) -> Option<Time> {
    let (seconds, fraction) = word.strip_suffix(':')?.split_once('.')?;
    let scale = 10i64.pow(9u32.checked_sub(u32::try_from(fraction.len()).ok()?)?);
    let (seconds, fraction) = (seconds.parse::<u32>().ok()?, fraction.parse::<u32>().ok()?);
    Some(Time(i64::from(seconds) * 1_000_000_000 + i64::from(fraction) * scale))
}

fn is_meant_as_time(word: &str) -> bool {
    let number = word.strip_suffix(':').and_then(|number| number.parse::<f64>().ok());
    number.is_some_and(|number| word.contains('.') || !number.is_finite())
}

fn ids(word: &str) -> Option<(Option<i32>, i32)> {
    match word.split_once('/') {
        Some((pid, tid)) => Some((Some(pid.parse().ok()?), tid.parse().ok()?)),
        None => Some((None, word.parse().ok()?)),
    }
}

fn is_cpu(word: &str) -> bool {
    let inner = word.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    inner.is_some_and(|digits| digits.parse::<i32>().is_ok())
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_ascii();
    text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim_ascii_start()))
}

fn last_word(text: &str) -> (&str, &str) {
    let text = text.trim_ascii();
    text.rsplit_once([' ', '\t']).unwrap_or(("", text))
}

/// The text before the first word that fits, the word, and the text after it.
fn find_word(line: &str, fits: impl Fn(&str) -> bool) -> Option<(&str, &str, &str)> {
    let line = line.trim_ascii();
    let mut rest = line;
    while !rest.is_empty() {
        let (word, after) = first_word(rest);
        if fits(word) {
            return Some((&line[..line.len() - rest.len()], word, after));
        }
        rest = after;
    }
    None
}
