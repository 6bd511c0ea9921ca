//! The text that `perf script` prints: a line for each sample, then its call chain, leaf first.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::script_frames::{ChainFrame, Frames, stack};
use super::script_header::{Fields, Header};
use super::script_lines::{
    FrameLine, is_disassembly, is_source_code, source_line, without_machine_state,
};
use super::{ThreadKey, Threads};
use crate::profile::{
    Diagnostic, DiagnosticKind, Metric, Phrase, Position, Profile, Recording, StackWalk, Time,
    Unit, Value, phrase,
};
use crate::read::allowance::Allowance;
use crate::read::fault::{Result, bail};
use crate::read::lines::{Line, for_each_line, head_lines, is_blank_or_comment, quote};
use crate::read::skipped::Skipped;
use crate::read::{Job, limits};
use crate::text::decode_name;

/// How many messages of perf's become warnings.
const MOST_MESSAGES: usize = 20;
const UNNAMED_EVENT: &str = "samples";

/// A time and an event on one line are as good as a signature. With fewer fields a single line could
/// be any table's, so most lines must fit.
pub fn recognises(head: &[u8]) -> bool {
    let lines: Vec<_> = head_lines(head).take(100).map(decode_name).collect();
    let headers = Vec::from_iter(lines.iter().map(|line| Header::parse(line)));
    let is_frame = |row: usize| {
        let Some(line) = lines.get(row) else { return false };
        FrameLine::parse(line).is_some_and(|frame| frame.is_closed || line.starts_with('\t'))
    };
    let has_signature = |header: &Header| header.time.is_some() && header.event.is_some();
    let (mut samples, mut misfits) = (0, 0);
    for (row, (line, header)) in lines.iter().zip(&headers).enumerate() {
        // A folded stack can end in a padded count, which is no address.
        let has_frame = header.frame.as_ref().is_some_and(|frame| {
            frame.symbol.is_some() || frame.is_closed || frame.address > u32::MAX.into()
        });
        let last_word = line.rsplit(' ').next().unwrap_or_default();
        let is_folded = line.contains(';') && last_word.parse::<f64>().is_ok();
        // A tab, and an address in sixteen columns.
        let address = line.get(1..17).map(|field| u64::from_str_radix(field.trim_start(), 16));
        let is_padded_frame = line.starts_with('\t') && matches!(address, Some(Ok(_)));
        let has_chain = !is_frame(row) && is_frame(row + 1);
        // Other tools pad an address with zeros.
        if line.split(' ').any(|word| word.len() == 16 && word.starts_with("0000")) {
            misfits += 1;
        } else if (has_frame && !is_folded)
            || (has_chain && !header.fields().is_empty())
            || is_padded_frame
        {
            samples += 1;
        } else if !(is_frame(row) || has_chain || is_detail(line)) {
            misfits += 1;
        }
    }
    head.starts_with(b"# ========")
        || headers.iter().any(has_signature)
        || (samples > 0 && misfits * 4 <= lines.len())
}

/// What perf can print beside samples and their frames.
fn is_detail(line: &str) -> bool {
    let is_place =
        line.starts_with(' ') && (source_line(line).0.is_some() || line.ends_with([']', '0']));
    is_place
        || line.contains("PERF_RECORD_")
        || is_source_code(line)
        || is_disassembly(line)
        || without_machine_state(line).is_empty()
}

pub fn read(job: Job) -> Result<Recording> {
    let mut script = Script {
        allowance: Allowance::new(job.input.size, job.profile),
        profile: job.profile,
        frames: Frames::new(job.finder),
        known_frames: FxHashMap::default(),
        events: IndexMap::new(),
        threads: Threads::default(),
        declared_events: Vec::new(),
        state: State::Between,
        chain: Vec::new(),
        last_fields: None,
        line: 0,
        lines_read: 0,
        stray_lines: Skipped::new("line"),
        odd_samples: Skipped::new("sample"),
        recording: Recording { format: "perf script".to_owned(), ..Recording::default() },
    };
    for_each_line(job.input.text()?, |line| script.add(line))?;
    script.end_sample()?;
    let Script { events, threads, declared_events, mut recording, profile, .. } = script;
    let samples = events.values().map(|event| event.samples).sum();
    recording.diagnostics.extend(script.odd_samples.finish(samples)?);
    recording.diagnostics.extend(script.stray_lines.finish(script.lines_read)?);
    if events.is_empty() {
        bail!("this is the output of `perf script`, but it has no samples");
    }
    // The order in which events first occur is chance, so without a header the commonest counts.
    let declared = declared_events.iter().find_map(|name| events.get_index_of(name));
    let commonest = (0..events.len()).rev().max_by_key(|&index| events[index].samples);
    let default = declared.or(commonest).unwrap_or(0);
    let metrics = events.iter().map(|(name, event)| {
        let unit = match (event.has_periods, name.as_str()) {
            (false, _) => Unit::default(),
            (true, UNNAMED_EVENT) => super::unit("events"),
            (true, name) => super::unit(name),
        };
        let why = super::why_waits_are_timeless(name);
        let why = why.unwrap_or("`perf script` was told to print no times");
        Metric { timeless: event.lacks_times.then(|| why.to_owned()), ..Metric::new(name, unit) }
    });
    recording.stack_walk =
        if events[default].has_chains { StackWalk::Perf } else { StackWalk::Omitted };
    threads.add_to(profile, (metrics.collect(), default), &mut recording);
    Ok(recording)
}

struct Script<'a> {
    allowance: Allowance,
    profile: &'a mut Profile,
    frames: Frames<'a>,
    /// By their line, since the same few come again and again.
    known_frames: FxHashMap<Box<[u8]>, ChainFrame>,
    events: IndexMap<String, Event>,
    threads: Threads,
    /// In the order of the header, if there is one.
    declared_events: Vec<String>,
    state: State,
    /// Of the open sample.
    chain: Vec<ChainFrame>,
    /// Those of the latest sample, which the next is likely to have too.
    last_fields: Option<Fields>,
    /// The number of the line in hand.
    line: usize,
    lines_read: usize,
    stray_lines: Skipped,
    odd_samples: Skipped,
    recording: Recording,
}

#[derive(Default)]
struct Event {
    samples: usize,
    has_periods: bool,
    has_chains: bool,
    lacks_times: bool,
}

enum State {
    Between,
    /// After a line that starts a sample only if frames follow it, with the line's number.
    Doubtful(String, usize),
    InSample(OpenSample),
    /// After a line that is left out, with any frames that follow it.
    Skipping,
}

struct OpenSample {
    event: String,
    thread: ThreadKey,
    fields: Fields,
    time: Option<Time>,
    weight: f64,
    /// A call chain has replaced the frame on the sample's own line.
    has_chain: bool,
}

impl Script<'_> {
    fn add(&mut self, Line { text: bytes, is_ended, .. }: Line) -> Result<()> {
        self.line += 1;
        if is_ended && let Some(&known) = self.known_frames.get(bytes) {
            return self.add_to_chain(known);
        }
        if bytes.is_empty() {
            return self.end_chain();
        }
        limits::check_name(bytes)?;
        let whole = decode_name(bytes);
        if is_blank_or_comment(bytes) {
            return self.add_comment(&whole);
        }
        if is_source_code(&whole) || is_disassembly(&whole) {
            return self.end_sample();
        }
        let line = without_machine_state(&whole);
        if line.is_empty() {
            return self.end_chain();
        }
        let frame = FrameLine::parse(line);
        if line.starts_with('\t') {
            return self.add_frame_line(frame, bytes, is_ended);
        }
        let header = Header::parse(line);
        if frame.as_ref().is_some_and(|frame| self.has_lost_tab(line, frame, &header)) {
            return self.add_frame_line(frame, bytes, is_ended);
        }
        if !is_ended && !header.frame.as_ref().is_some_and(|frame| frame.is_closed) {
            self.warn_of_cut_line();
            return Ok(());
        }
        self.add_other_line(line, &header)
    }

    /// Editors and mail turn the tab before a frame into spaces, or drop it.
    fn has_lost_tab(&self, line: &str, frame: &FrameLine, header: &Header) -> bool {
        let fields = header.fields();
        let is_no_header = match line.starts_with(' ') {
            true => (header.command.is_empty() && fields.is_empty()) || !header.is_certain(),
            false => frame.is_closed && !header.is_certain() && !(fields.tid && fields.event),
        };
        let follows_header = match &self.state {
            State::Doubtful(text, _) => !Header::parse(text).fields().is_empty(),
            _ => self.expects_frames(),
        };
        is_no_header && follows_header
    }

    fn add_comment(&mut self, line: &str) -> Result<()> {
        if let Some(command) = line.strip_prefix("# cmdline : ") {
            self.recording.product = Some(super::data::workload(command.split(' ')));
        } else if let Some(fields) = line.strip_prefix("# event : name = ") {
            limits::check_events(self.declared_events.len() + 1)?;
            self.declared_events.extend(fields.split(", ").next().map(super::event_name));
        } else if !self.is_within_chain() && !Header::parse(line).fields().is_empty() {
            // A thread's name can start as a comment does.
            self.end_sample()?;
            self.state = State::Doubtful(line.to_owned(), self.line);
        }
        Ok(())
    }

    fn add_frame_line(
        &mut self,
        line: Option<FrameLine>,
        bytes: &[u8],
        is_ended: bool,
    ) -> Result<()> {
        match line {
            _ if !is_ended && !line.as_ref().is_some_and(|line| line.is_closed) => {
                self.warn_of_cut_line();
                if self.chain.is_empty() {
                    self.state = State::Skipping;
                }
            }
            // It stands for a deferred call chain that never came.
            Some(FrameLine { symbol: Some("(cookie)"), .. }) => {}
            Some(line) => {
                let frame = self.frames.frame(&line, self.profile);
                if bytes.starts_with(b"\t") {
                    self.known_frames.insert(bytes.into(), frame);
                }
                self.add_to_chain(frame)?;
            }
            None if matches!(self.state, State::Skipping) => {}
            None => self.skip_line(self.line, bytes),
        }
        Ok(())
    }

    fn add_other_line(&mut self, line: &str, header: &Header) -> Result<()> {
        // What perf writes to standard error is often saved along with the samples.
        let messages = ["Warning:", "Processed ", "Check IO/CPU", "Failed to open", "[ perf "];
        let fields = header.fields();
        let has_several_fields = fields.tid && (fields.event || fields.period);
        let is_message =
            !has_several_fields && messages.iter().any(|start| line.starts_with(start));
        let is_as_before = !fields.is_empty() && self.last_fields == Some(fields);
        let after_thread = if fields.time { header.rest } else { line };
        if after_thread.contains("PERF_RECORD_") || header.event.is_some_and(is_record) {
            self.end_sample()?;
            self.state = State::Skipping;
        } else if line.ends_with("DEFERRED CALLCHAIN") {
            self.skip_sample(phrase!(
                "line {} starts a call chain that perf did not merge",
                self.line
            ))?;
        } else if header.is_certain() || is_as_before {
            self.start_sample(header, self.line)?;
        } else if is_message {
            if self.recording.diagnostics.len() < MOST_MESSAGES {
                let message = phrase!("perf said: {}", Value::quote(line.trim()));
                self.recording
                    .diagnostics
                    .push(Diagnostic::new(DiagnosticKind::Recording, message));
            }
        } else if line.starts_with(' ') && !self.chain.is_empty() {
            self.add_source_line(line);
        } else if line.starts_with(' ')
            && fields.is_empty()
            && matches!(self.state, State::Skipping)
        {
            // The source line of a frame that is left out.
        } else if self.is_within_chain() || (self.expects_frames() && !has_several_fields) {
            self.skip_line(self.line, line.as_bytes());
        } else {
            self.end_sample()?;
            self.state = State::Doubtful(line.to_owned(), self.line);
        }
        Ok(())
    }

    fn add_source_line(&mut self, line: &str) {
        let Some(last) = self.chain.last_mut() else { return };
        self.lines_read += 1;
        let (place, is_inlined) = source_line(line);
        last.is_inlined |= is_inlined;
        // A binary gives whole paths and inlined frames, which is more than this line does.
        if let Some(place) = place
            && last.frame.code.is_none()
        {
            let source = Some(self.profile.add_source(place.url));
            last.frame.position = Position::new(source, place.line, None);
        }
    }

    fn is_within_chain(&self) -> bool {
        matches!(&self.state, State::InSample(sample) if sample.has_chain)
    }

    fn expects_frames(&self) -> bool {
        matches!(&self.state, State::InSample(sample) if sample.has_chain || self.chain.is_empty())
    }

    fn start_sample(&mut self, header: &Header, line: usize) -> Result<()> {
        if let Some((word, what)) = header.impossible {
            let word = Value::quote(quote(word.as_bytes()));
            return self.skip_sample(phrase!("line {} has the impossible {} {}", line, what, word));
        }
        self.end_sample()?;
        let fields = header.fields();
        // Frames before the first header are the rest of a sample whose start was cut off.
        if self.last_fields.is_some_and(Fields::is_empty)
            && fields.time
            && self.events.values().map(|event| event.samples).eq([1])
        {
            self.events.clear();
            self.threads = Threads::default();
            self.odd_samples.add(|| phrase!("the one before line {} has no first line", line));
        }
        self.chain.extend(header.frame.as_ref().map(|own| self.frames.frame(own, self.profile)));
        let (pid, tid) = (header.pid, header.tid.unwrap_or(0));
        self.state = State::InSample(OpenSample {
            event: super::event_name(header.event.unwrap_or(UNNAMED_EVENT)),
            thread: ThreadKey { pid, tid, name: header.command.into() },
            fields,
            time: header.time.and_then(super::real_time),
            weight: header.period.unwrap_or(1) as f64,
            has_chain: false,
        });
        self.last_fields = Some(fields);
        self.lines_read += 1;
        Ok(())
    }

    fn add_to_chain(&mut self, frame: ChainFrame) -> Result<()> {
        if matches!(self.state, State::Between | State::Doubtful(..)) {
            self.start_sample_at_frame()?;
        }
        let State::InSample(sample) = &mut self.state else { return Ok(()) };
        if !std::mem::replace(&mut sample.has_chain, true) {
            self.chain.clear();
        }
        self.chain.push(frame);
        self.lines_read += 1;
        limits::check_depth(self.chain.len())
    }

    /// With `-F ip,sym`, a sample's first line is empty.
    fn start_sample_at_frame(&mut self) -> Result<()> {
        let (text, line) = match std::mem::replace(&mut self.state, State::Between) {
            State::Doubtful(text, line) => (text, line),
            _ => (String::new(), self.line),
        };
        let header = Header::parse(&text);
        let fields = header.fields();
        // Each type of event can have fields of its own.
        if self.last_fields.is_none_or(|last| last == fields || last.is_empty())
            || (fields.tid && (fields.event || fields.time))
        {
            return self.start_sample(&header, line);
        }
        self.skip_sample(phrase!("the one at line {} has no readable first line", line))
    }

    /// An empty line ends a call chain, but may also stand between a first line and its frames.
    fn end_chain(&mut self) -> Result<()> {
        match &self.state {
            State::InSample(sample) if !sample.has_chain && sample.fields.time => Ok(()),
            _ => self.end_sample(),
        }
    }

    fn end_sample(&mut self) -> Result<()> {
        let sample = match std::mem::replace(&mut self.state, State::Between) {
            State::InSample(sample) => sample,
            State::Doubtful(text, line) if !is_blank_or_comment(text.as_bytes()) => {
                self.skip_line(line, text.as_bytes());
                return Ok(());
            }
            _ => return Ok(()),
        };
        let stack = stack(&self.chain, self.profile);
        self.allowance.spend(self.chain.len(), self.profile)?;
        self.chain.clear();
        let entry = self.events.entry(sample.event);
        let (index, event) = (entry.index(), entry.or_default());
        event.samples += 1;
        event.has_periods |= sample.fields.period;
        event.has_chains |= sample.has_chain;
        event.lacks_times |= sample.time.is_none();
        let time = Some(sample.time.unwrap_or_default());
        self.threads.samples(sample.thread, index).push(stack, time, sample.weight);
        limits::check_events(self.events.len())
    }

    fn skip_sample(&mut self, why: Phrase) -> Result<()> {
        self.end_sample()?;
        self.odd_samples.add(|| why);
        self.state = State::Skipping;
        Ok(())
    }

    fn skip_line(&mut self, line: usize, text: &[u8]) {
        let quoted = || Value::quote(quote(text));
        self.stray_lines.add(|| phrase!("line {} ({}) is no part of a sample", line, quoted()));
    }

    fn warn_of_cut_line(&mut self) {
        let problem = phrase!(
            "The text is cut short in the middle of line {}, which was skipped. Its sample is \
             missing, or lacks its outer callers.",
            self.line
        );
        self.recording.diagnostics.push(Diagnostic::new(DiagnosticKind::Damage, problem));
    }
}

/// `--show-task-events` and the like print records such as `PERF_RECORD_COMM: app:7/7`.
fn is_record(event: &str) -> bool {
    event.starts_with("PERF_RECORD_")
}
