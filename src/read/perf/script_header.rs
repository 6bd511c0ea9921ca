//! A sample's first line in the text of `perf script`.
//!
//! `-F` can leave out any field, and a thread's name can look like any of them. What tells them
//! apart is their order, and the number of columns to which perf pads each.

use super::script_lines::FrameLine;

/// The most bytes in a thread's name.
const LONGEST_COMMAND: usize = 15;
const TID_COLUMNS: usize = 5;
const PERIOD_COLUMNS: usize = 10;
const ADDRESS_COLUMNS: usize = 16;

/// `command pid/tid [cpu] mode date time: period event: rest`
#[derive(Default)]
pub struct Header<'a> {
    pub command: &'a str,
    pub pid: Option<i32>,
    pub tid: Option<i32>,
    /// In nanoseconds.
    pub time: Option<u64>,
    pub period: Option<u64>,
    pub event: Option<&'a str>,
    /// What follows the event, such as the fields of a tracepoint.
    pub rest: &'a str,
    /// The only frame of a sample without a call chain.
    pub frame: Option<FrameLine<'a>>,
    /// A number that is out of range, and what it stands for.
    pub impossible: Option<(&'a str, &'static str)>,
}

/// Which fields a header has besides the command.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Fields {
    pub tid: bool,
    pub time: bool,
    pub period: bool,
    pub event: bool,
}

impl Fields {
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }
}

#[derive(Clone, Copy)]
struct Word<'a> {
    text: &'a str,
    start: usize,
    /// Its length with its padding, but without the space that ends the field before it.
    columns: usize,
}

impl Word<'_> {
    fn end(&self) -> usize {
        self.start + self.text.len()
    }

    fn is_hex(&self) -> bool {
        self.text.len() <= 16 && self.text.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    fn is_event(&self) -> bool {
        self.text.ends_with(':') && self.text.contains(char::is_alphabetic)
    }

    fn is_number(&self) -> bool {
        let digits = self.text.strip_prefix('-').unwrap_or(self.text);
        !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
    }
}

impl<'a> Header<'a> {
    /// Any line is a header of some kind, since it could be a thread's name alone.
    pub fn parse(line: &'a str) -> Self {
        let (mut header, all) = (Self::default(), words(line));
        // `-F +addr` prints another address before the instruction's.
        let mut address = (0..all.len()).rfind(|&at| is_address(&all, at));
        let words = &all[..(0..all.len()).find(|&at| is_address(&all, at)).unwrap_or(all.len())];
        let (mut before, mut after) = (words, &words[..0]);
        if let Some(at) = find_time(words) {
            header.set_time(words[at].text);
            (before, after) = (&words[..at], &words[at + 1..]);
            // A number before a symbol is an address that happens to have no letters.
            if let [period, rest @ ..] = after
                && period.is_number()
                && (period.columns >= PERIOD_COLUMNS
                    || rest.first().is_none_or(|next| next.is_event() || next.is_hex()))
            {
                header.set_period(period.text);
                after = rest;
            }
            if let [event, rest @ ..] = after
                && event.is_event()
            {
                (header.event, after) = (event.text.strip_suffix(':'), rest);
            }
        } else {
            if let Some(at) = find_event(words) {
                header.event = words[at].text.strip_suffix(':');
                (before, after) = (&words[..at], &words[at + 1..]);
            }
            if let Some((period, earlier)) = before.split_last()
                && is_period(period, earlier.last())
            {
                header.set_period(period.text);
                before = earlier;
            }
        }
        if let Some(first) = after.first() {
            header.rest = &line[first.start..];
            address = address.or(first.is_hex().then_some(words.len() - after.len()));
        }
        header.frame = address.and_then(|at| FrameLine::parse(&line[all[at].start..]));
        header.set_thread(line, before);
        header
    }

    pub fn fields(&self) -> Fields {
        Fields {
            tid: self.tid.is_some(),
            time: self.time.is_some(),
            period: self.period.is_some(),
            event: self.event.is_some(),
        }
    }

    /// Whether the line cannot be a message or the like.
    pub fn is_certain(&self) -> bool {
        self.time.is_some() || self.frame.is_some() || self.impossible.is_some()
    }

    fn set_time(&mut self, word: &'a str) {
        self.time = nanoseconds(word).filter(|&time| !super::is_impossible_time(time));
        if self.time.is_none() {
            self.impossible = Some((word, "time"));
        }
    }

    fn set_period(&mut self, word: &'a str) {
        self.period = word.parse().ok().filter(|&period| super::weight(period).is_some());
        if self.period.is_none() {
            self.impossible = Some((word, "period"));
        }
    }

    /// Works backwards, because the command comes first and can hold anything.
    fn set_thread(&mut self, line: &'a str, mut words: &[Word]) {
        if let [earlier @ .., date, clock] = words
            && date.text.split('-').map(str::len).eq([4, 2, 2])
            && clock.text.contains(':')
        {
            words = earlier;
        }
        if let [.., previous, mode] = words
            && is_mode(mode.text)
            && (is_cpu(previous.text) || ids(previous.text).is_some())
        {
            words.split_off_last();
        }
        if words.last().is_some_and(|word| is_cpu(word.text)) {
            words.split_off_last();
        }
        if let Some((pid, tid)) = words.last().and_then(|word| ids(word.text)) {
            (self.pid, self.tid) = (pid, Some(tid));
            words.split_off_last();
        }
        self.command = words.last().map_or("", |last| line[..last.end()].trim_ascii_start());
    }
}

fn words(line: &str) -> Vec<Word<'_>> {
    let (mut words, mut start, mut field_start) = (Vec::with_capacity(16), 0, 0);
    for text in line.split([' ', '\t']) {
        let end = start + text.len();
        if !text.is_empty() {
            words.push(Word { text, start, columns: end - field_start });
            field_start = end + 1;
        }
        start = end + 1;
    }
    words
}

/// A command is padded as widely as an address, and so is a period after a short `pid/tid`. In
/// those places, perf puts one more space before an address.
fn is_address(words: &[Word], at: usize) -> bool {
    let is_ambiguous = || at == 0 || matches!(ids(words[at - 1].text), Some((Some(_), _)));
    let columns = words[at].columns;
    (columns > ADDRESS_COLUMNS || (columns == ADDRESS_COLUMNS && !is_ambiguous()))
        && words[at].is_hex()
}

fn may_be_in_command(words: &[Word], at: usize) -> bool {
    words[at].end() - words[0].start <= LONGEST_COMMAND
}

/// perf prints six or nine decimals. Any other number counts only if it is followed as a time is.
fn find_time(words: &[Word]) -> Option<usize> {
    let is_exact = |word: &Word| {
        word.text.ends_with(':')
            && word.text.split_once('.').is_some_and(|(_, decimals)| decimals.len() > 6)
            && nanoseconds(word.text).is_some()
    };
    words.iter().position(is_exact).or_else(|| {
        (0..words.len()).find(|&at| {
            let number = words[at].text.strip_suffix(':').and_then(|it| it.parse::<f64>().ok());
            number.is_some_and(|number| words[at].text.contains('.') || !number.is_finite())
                && (at > 0 && (is_cpu(words[at - 1].text) || ids(words[at - 1].text).is_some())
                    || !may_be_in_command(words, at))
        })
    })
}

fn find_event(words: &[Word]) -> Option<usize> {
    let is_after_command = |at| at + 1 == words.len() || !may_be_in_command(words, at);
    (0..words.len()).find(|&at| words[at].is_event() && is_after_command(at))
}

/// Without a time between them, a period differs from a thread's id by its place or its padding.
fn is_period(word: &Word, previous: Option<&Word>) -> bool {
    let follows_id = previous.is_some_and(|previous| match ids(previous.text) {
        Some((pid, _)) => pid.is_some() || word.columns < TID_COLUMNS,
        None => is_cpu(previous.text) && word.columns < TID_COLUMNS,
    });
    word.is_number() && (word.columns >= PERIOD_COLUMNS || follows_id)
}

/// `821.983554:`
fn nanoseconds(word: &str) -> Option<u64> {
    let (seconds, fraction) = word.strip_suffix(':')?.split_once('.')?;
    let scale = 10u64.pow(9u32.checked_sub(u32::try_from(fraction.len()).ok()?)?);
    let (seconds, fraction) = (seconds.parse::<u64>().ok()?, fraction.parse::<u64>().ok()?);
    seconds.checked_mul(1_000_000_000)?.checked_add(fraction * scale)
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

/// The processor's mode, which `-F +misc` adds.
fn is_mode(word: &str) -> bool {
    word.len() <= 3 && word.chars().all(|letter| "KUHGg".contains(letter))
}
