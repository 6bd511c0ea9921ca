//! The text that `perf script` prints: a line for each sample, then its call chain, leaf first.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::script_lines::{FrameLine, Header, source_line};
use super::{ThreadKey, Threads};
use crate::binary::{Image, Locator, library_at};
use crate::profile::{
    Address, CodeLocation, Frame, LibraryId, Position, Profile, Recording, Time, Unit,
};
use crate::read::allowance::Allowance;
use crate::read::fault::{Result, bail};
use crate::read::labels::Mode;
use crate::read::lines::{for_each_line, head_lines, is_blank_or_comment, quote};
use crate::read::{Job, events, limits};
use crate::text::decode_name;

pub fn recognises(head: &[u8]) -> bool {
    let lines: Vec<_> = head_lines(head).take(20).map(decode_name).collect();
    let is_frame = |line: &str| line.starts_with('\t') && FrameLine::parse(line).is_some();
    head.starts_with(b"# ========")
        || lines.iter().enumerate().any(|(row, line)| {
            Header::parse(line).is_some_and(|header| {
                let has_one_frame = header.is_certain() && FrameLine::parse(header.rest).is_some();
                (header.time.is_some() && header.event.is_some())
                    || (has_one_frame && !line.contains(';'))
                    || lines.get(row + 1).is_some_and(|next| is_frame(next))
            })
        })
}

pub fn read(job: Job) -> Result<Recording> {
    let mut script = Script {
        locator: job.locator,
        allowance: Allowance::new(job.input.size, job.profile),
        profile: job.profile,
        images: FxHashMap::default(),
        known_frames: FxHashMap::default(),
        events: IndexMap::new(),
        declared_events: Vec::new(),
        sample: None,
        chain: Vec::new(),
        recording: Recording { format: "perf script".to_owned(), ..Recording::default() },
    };
    for_each_line(job.input.text()?, |line| match script.add(line.text) {
        Err(_) if !line.is_ended => {
            let warning = "The text is cut short in the middle of its last line.";
            script.recording.warnings.push(warning.to_owned());
            Ok(())
        }
        added => added,
    })?;
    script.end_sample();
    let Script { mut events, declared_events, mut recording, profile, .. } = script;
    if events.is_empty() {
        bail!("this is the output of `perf script`, but it has no samples");
    }
    let names: Vec<_> = events.keys().map(String::as_str).collect();
    // The order in which events first occur is chance, so without a header the commonest counts.
    let declared = declared_events.iter().find_map(|name| events.get_index_of(name));
    let commonest = (0..events.len()).rev().max_by_key(|&index| events[index].samples);
    let default = declared.or(commonest).unwrap_or(0);
    let choice = events::choose(&names, default, job.options.event.as_deref())?;
    recording.remarks = choice.remarks;
    if let Some((name, event)) = events.swap_remove_index(choice.index) {
        recording.unit = match (event.has_periods, &*name) {
            (false, _) => Unit::default(),
            (true, UNNAMED_EVENT) => super::unit("events"),
            (true, name) => super::unit(name),
        };
        recording.timeless =
            event.lacks_times.then(|| "`perf script` was told to print no times".to_owned());
        event.threads.add_to(profile);
    }
    Ok(recording)
}

/// How many messages of perf's become warnings.
const MOST_MESSAGES: usize = 20;
const UNNAMED_EVENT: &str = "samples";

struct Script<'a> {
    locator: &'a Locator<'a>,
    allowance: Allowance,
    profile: &'a mut Profile,
    images: FxHashMap<LibraryId, Image>,
    /// By their line, since the same few come again and again.
    known_frames: FxHashMap<Box<[u8]>, ChainFrame>,
    events: IndexMap<String, Event>,
    /// In the order of the header, if there is one.
    declared_events: Vec<String>,
    sample: Option<OpenSample>,
    chain: Vec<ChainFrame>,
    recording: Recording,
}

#[derive(Default)]
struct Event {
    threads: Threads,
    samples: u64,
    has_periods: bool,
    lacks_times: bool,
}

struct OpenSample {
    event: usize,
    thread: ThreadKey,
    time: Option<Time>,
    weight: f64,
    /// The frame on the sample's own line, which a call chain replaces.
    has_only_own_frame: bool,
}

#[derive(Clone, Copy)]
struct ChainFrame {
    frame: Frame,
    address: u64,
    is_inlined: bool,
}

impl Script<'_> {
    fn add(&mut self, bytes: &[u8]) -> Result<()> {
        if is_blank_or_comment(bytes) {
            if let Some(command) = bytes.strip_prefix(b"# cmdline : ") {
                let command = decode_name(command);
                self.recording.product = Some(super::data::workload(command.split(' ')));
            } else if let Some(fields) = bytes.strip_prefix(b"# event : name = ") {
                limits::check_name(fields)?;
                limits::check_events(self.declared_events.len() + 1)?;
                self.declared_events
                    .extend(decode_name(fields).split(", ").next().map(super::event_name));
            }
            return Ok(());
        }
        if let Some(&known) = self.known_frames.get(bytes) {
            return self.add_to_chain(known);
        }
        limits::check_name(bytes)?;
        let line = decode_name(bytes);
        let is_indented = line.starts_with([' ', '\t']);
        // Without call chains, commands are padded on the left, and `dd` is a number too.
        let header = Some(&*line).filter(|line| !line.starts_with('\t')).and_then(Header::parse);
        if line.contains("PERF_RECORD_") && !line.starts_with('\t') {
            self.end_sample();
        } else if let Some(header) = header.filter(|header| !is_indented || header.is_certain()) {
            self.start_sample(&header)?;
        } else if !is_indented || self.sample.is_none() {
            // What perf writes to standard error is often saved along with the samples.
            let is_message =
                ["Warning:", "Processed ", "Check IO/CPU", "Failed to open", "[ perf "];
            if !is_message.iter().any(|start| line.starts_with(start)) {
                bail!("{} is neither the start of a sample nor one of its frames", quote(bytes));
            }
            let warnings = &mut self.recording.warnings;
            if warnings.len() < MOST_MESSAGES {
                warnings.push(format!("perf said: {}", line.trim()));
            }
        } else if let Some(parsed) = FrameLine::parse(&line) {
            let frame = self.frame(&parsed);
            self.known_frames.insert(bytes.into(), frame);
            self.add_to_chain(frame)?;
        } else if line.starts_with('\t') {
            bail!("{} is not a frame: it does not start with an address", quote(bytes));
        } else if let Some(last) = self.chain.last_mut() {
            let (place, is_inlined) = source_line(&line);
            last.is_inlined |= is_inlined;
            // A binary gives whole paths and inlined frames, which is more than this line does.
            if let Some(place) = place.filter(|_| last.frame.code.is_none()) {
                let source = Some(self.profile.add_source(place.url));
                last.frame.position = Position::new(source, place.line, None);
            }
        }
        Ok(())
    }

    fn start_sample(&mut self, header: &Header) -> Result<()> {
        if let Some((word, what)) = header.impossible {
            bail!("{} is not a possible {what}", quote(word.as_bytes()));
        }
        self.allowance.spend(self.chain.len(), self.profile)?;
        self.end_sample();
        let entry = self.events.entry(super::event_name(header.event.unwrap_or(UNNAMED_EVENT)));
        let (index, event) = (entry.index(), entry.or_default());
        event.samples += 1;
        event.has_periods |= header.period.is_some();
        event.lacks_times |= header.time.is_none();
        limits::check_events(index + 1)?;
        if let Some(own) = FrameLine::parse(header.rest) {
            let frame = self.frame(&own);
            self.chain.push(frame);
        }
        let (pid, tid) = (header.pid, header.tid.unwrap_or(0));
        self.sample = Some(OpenSample {
            event: index,
            thread: ThreadKey { pid, tid, name: header.command.into() },
            time: header.time,
            weight: limits::checked_weight(header.period.unwrap_or(1) as f64)?,
            has_only_own_frame: true,
        });
        Ok(())
    }

    fn add_to_chain(&mut self, frame: ChainFrame) -> Result<()> {
        let Some(sample) = &mut self.sample else { bail!("a frame comes before any sample") };
        if std::mem::take(&mut sample.has_only_own_frame) {
            self.chain.clear();
        }
        self.chain.push(frame);
        limits::check_depth(self.chain.len())
    }

    fn end_sample(&mut self) {
        let Some(sample) = self.sample.take() else { return };
        if self.chain.is_empty() {
            let frame = Frame::of(self.profile.unknown_function());
            self.chain.push(ChainFrame { frame, address: 0, is_inlined: false });
        }
        let mut stack = None;
        // Each group is a function and, before it, those inlined into it.
        let groups = self.chain.chunk_by(|a, b| a.is_inlined && a.address == b.address);
        let mut groups = groups.rev().peekable();
        while let Some(group) = groups.next() {
            let mut code = group.last().and_then(|host| host.frame.code);
            if let Some(code) = code.as_mut().filter(|_| groups.peek().is_some()) {
                code.address.0 = code.address.0.saturating_sub(1);
            }
            // The binary knows the inlined frames too, and their lines.
            let wanted = if code.is_some() { 1 } else { group.len() };
            for (depth, link) in group.iter().rev().take(wanted).enumerate() {
                let inline_depth = depth.min(limits::INLINE_DEPTH) as u16;
                let frame = self.profile.add_frame(Frame { code, inline_depth, ..link.frame });
                stack = Some(self.profile.stacks.child(stack, frame));
            }
        }
        self.chain.clear();
        let samples = self.events[sample.event].threads.samples(sample.thread);
        samples.push(stack, Some(sample.time.unwrap_or_default()), sample.weight);
    }

    fn frame(&mut self, line: &FrameLine) -> ChainFrame {
        // The entries of a JIT's map are no library's functions.
        let path = line.library.filter(|path| !path.ends_with(".map"));
        let library = path.map(|path| self.profile.add_library(library_at(path, None)));
        let function = match line.symbol {
            Some(name) => self.profile.add_named_function(name, Position::default(), library),
            None => self.profile.add_unnamed_function(library, Address(line.address)),
        };
        let is_kernel = line.address >> 63 == 1 || path.is_some_and(|it| it.starts_with("[kernel"));
        let mode = if is_kernel { Mode::Kernel } else { Mode::User };
        let category = Some(mode.category(self.profile));
        let code = library.and_then(|library| self.code(library, line));
        let frame = Frame { category, code, ..Frame::of(function) };
        ChainFrame { frame, address: line.address, is_inlined: line.is_inlined }
    }

    /// The text has no build ids, and its addresses are file offsets or virtual ones depending on
    /// perf's version and options. So one is believed only if a function starts where it says.
    fn code(&mut self, library: LibraryId, line: &FrameLine) -> Option<CodeLocation> {
        let offset = line.offset?;
        let image = (self.images.entry(library))
            .or_insert_with(|| Image::find(self.locator, &self.profile.libraries[library]));
        let readings =
            [image.at_file_offset(line.address), Address(line.address.wrapping_sub(image.base))];
        let fits =
            |address: &Address| image.has_function_at(Address(address.0.wrapping_sub(offset)));
        Some(CodeLocation { library, address: readings.into_iter().find(fits)?, symbol: None })
    }
}
