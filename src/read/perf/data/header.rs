//! What a perf.data says about its recording: the events, the machine and the build ids.
//!
//! The file form keeps this in sections around the data, and the pipe form in records among it.

use linux_perf_data::linux_perf_event_reader::{
    PerfEventAttr, PerfEventType, RawData, RawEventRecord, RecordParseInfo, RecordType,
};
use linux_perf_data::{Endianness, PerfFileReader};
use rustc_hash::FxHashMap;

use super::bytes::Bytes;
use super::records::{HEADER_SIZE, Record, kind};
use crate::read::fault::{Fault, Result, bail};
use crate::read::limits;
use crate::text::hex;

const PIPE_HEADER_SIZE: u64 = 16;

mod feature {
    pub const BUILD_IDS: u64 = 2;
    pub const RELEASE: u64 = 4;
    pub const ARCHITECTURE: u64 = 6;
    pub const PROCESSOR: u64 = 8;
    pub const COMMAND_LINE: u64 = 11;
    pub const EVENT_NAMES: u64 = 12;
    pub const DIRECTORY: u64 = 24;
    pub const CLOCK_DATA: u64 = 29;
}

pub struct Event {
    pub name: String,
    pub attributes: PerfEventAttr,
    pub layout: RecordParseInfo,
    /// `PERF_FORMAT_*`, with the flags that linux-perf-data does not know.
    pub read_format: u64,
    /// `PERF_SAMPLE_BRANCH_*`, likewise.
    pub branch_format: u64,
}

#[derive(Default)]
pub struct Header {
    pub events: Vec<Event>,
    events_by_id: FxHashMap<u64, usize>,
    /// By path.
    pub build_ids: FxHashMap<String, String>,
    pub release: Option<String>,
    pub architecture: Option<String>,
    pub processor: Option<String>,
    pub command_line: Vec<String>,
    /// In milliseconds since the Unix epoch. perf writes it only when it is given a clock with `-k`.
    pub started: Option<f64>,
    /// The recording was killed or the file is cut short, so the closing sections are missing.
    pub is_unfinished: bool,
    /// How many bytes of records the header promises, and the file lacks.
    pub missing_bytes: u64,
    /// `perf record --threads` keeps the samples in other files.
    pub is_part_of_folder: bool,
}

impl Header {
    /// The header, and the data section.
    pub fn parse(data: &[u8]) -> Result<(Self, Bytes<'_>)> {
        let endian = match data.starts_with(b"PERFILE2") {
            true => Endianness::LittleEndian,
            false => Endianness::BigEndian,
        };
        let file = Bytes { rest: data, endian };
        let mut header = Self::default();
        let Some(mut fields) = file.at(8) else { return Err(damaged()) };
        if fields.u64().ok_or_else(damaged)? == PIPE_HEADER_SIZE {
            return Ok((header, fields));
        }
        let mut next = || fields.u64().ok_or_else(damaged);
        let (entry_size, entries_offset, entries_size) = (next()?, next()?, next()?);
        let (data_offset, data_size, _, _, features) =
            (next()?, next()?, next()?, next()?, next()?);

        let mut entries = section(file, entries_offset, entries_size).ok_or_else(damaged)?;
        let mut unclaimed = data.len();
        while !entries.rest.is_empty() {
            let attributes = entries.take(entry_size.saturating_sub(16)).ok_or_else(damaged)?;
            let ids = take_section(file, &mut entries).ok_or_else(damaged)?;
            // Sections that overlap would have the same bytes read again and again.
            unclaimed = unclaimed.checked_sub(ids.rest.len()).ok_or_else(damaged)?;
            header.add_event(attributes, ids)?;
        }
        header.is_part_of_folder = features >> feature::DIRECTORY & 1 == 1;
        // perf writes the size of the data only when it finishes.
        let mut rest = file.at(data_offset).ok_or_else(damaged)?;
        header.missing_bytes = data_size.saturating_sub(rest.rest.len() as u64);
        if data_size == 0 || header.missing_bytes > 0 {
            header.is_unfinished = true;
            return Ok((header, rest));
        }
        let records = rest.take(data_size).ok_or_else(damaged)?;
        for feature in (0..64).filter(|bit| features >> bit & 1 == 1) {
            match take_section(file, &mut rest) {
                Some(content) => header.add_feature(feature, content).unwrap_or_default(),
                None => header.is_unfinished = true,
            }
        }
        Ok((header, records))
    }

    /// Takes what the pipe form sends in place of a header.
    pub fn add_record(&mut self, record: &Record) -> Result<()> {
        let mut body = record.body();
        match record.kind {
            kind::ATTRIBUTES => {
                let size = body.at(4).and_then(|mut field| field.u32()).ok_or_else(damaged)?;
                let attributes = body.take(size.into()).ok_or_else(damaged)?;
                self.add_event(attributes, body)?;
            }
            kind::FEATURE => {
                let feature = body.u64().ok_or_else(damaged)?;
                self.add_feature(feature, body);
            }
            kind::BUILD_ID => self.add_build_id(record).unwrap_or_default(),
            _ => {}
        }
        Ok(())
    }

    /// A record from the kernel, with the index of the event that it belongs to, unless it is a
    /// sample of none that the header describes.
    pub fn attribute<'r>(&self, record: &'r Record) -> Result<(Option<usize>, RawEventRecord<'r>)> {
        let Some(first) = self.events.first() else { bail!("it describes no events") };
        let body = RawData::Single(record.body().rest);
        let mut raw = RawEventRecord::new(RecordType(record.kind), record.misc, body, first.layout);
        // The id has the same place in the records of all events. perf's own records have id 0.
        let id = if self.events.len() > 1 { raw.id() } else { None };
        let index = match id.map(|id| (id, self.event_with_id(id))) {
            Some((id, None)) if id != 0 && record.kind == kind::SAMPLE => return Ok((None, raw)),
            found => found.and_then(|(_, index)| index).unwrap_or(0),
        };
        raw.parse_info = self.events[index].layout;
        Ok((Some(index), raw))
    }

    pub fn event_with_id(&self, id: u64) -> Option<usize> {
        self.events_by_id.get(&id).copied()
    }

    fn add_event(&mut self, raw: Bytes, ids: Bytes) -> Result<()> {
        limits::check_events(self.events.len() + 1)?;
        let attributes = parse_attributes(raw).ok_or_else(damaged)?;
        let word = |offset| raw.at(offset).and_then(|mut field| field.u64()).unwrap_or(0);
        self.events_by_id.extend(ids.all_words().map(|id| (id, self.events.len())));
        self.events.push(Event {
            name: default_name(attributes.type_, word(8)),
            layout: RecordParseInfo::new(&attributes, raw.endian),
            attributes,
            read_format: word(32),
            branch_format: word(72),
        });
        Ok(())
    }

    /// A damaged section gives what precedes the damage.
    fn add_feature(&mut self, feature: u64, mut content: Bytes) -> Option<()> {
        match feature {
            feature::BUILD_IDS => loop {
                self.add_build_id(&Record::take(&mut content)?)?;
            },
            feature::RELEASE => self.release = content.counted_text(),
            feature::ARCHITECTURE => self.architecture = content.counted_text(),
            feature::PROCESSOR => self.processor = content.counted_text(),
            // A version and the clock's id come first.
            feature::CLOCK_DATA => self.started = Some(content.at(8)?.u64()? as f64 / 1e6),
            feature::COMMAND_LINE => {
                // Only the words up to the program's name are of use.
                let words = content.u32()?.min(100_000);
                self.command_line = (0..words).map_while(|_| content.counted_text()).collect();
            }
            feature::EVENT_NAMES => {
                let (count, size) = (content.u32()?, content.u32()?);
                for place in 0..count as usize {
                    content.take(size.into())?;
                    let (ids, name) = (content.u32()?, content.counted_text()?);
                    let id = content.words(ids.into())?.u64();
                    let index = id.and_then(|id| self.event_with_id(id)).unwrap_or(place);
                    self.events.get_mut(index)?.name = crate::read::perf::event_name(&name);
                }
            }
            _ => {}
        }
        Some(())
    }

    fn add_build_id(&mut self, record: &Record) -> Option<()> {
        const HAS_SIZE: u16 = 1 << 15;
        let mut body = record.body().at(4)?;
        let id = body.take(24)?.rest;
        let size = if record.misc & HAS_SIZE == 0 { 20 } else { id[20].min(20) };
        self.build_ids.insert(body.text(), hex(&id[..size.into()]));
        Some(())
    }
}

fn damaged() -> Fault {
    Fault("the header of this perf.data is damaged or cut short".to_owned())
}

fn section(file: Bytes<'_>, offset: u64, size: u64) -> Option<Bytes<'_>> {
    file.at(offset)?.take(size)
}

/// The section whose offset and size come next.
fn take_section<'a>(file: Bytes<'a>, fields: &mut Bytes) -> Option<Bytes<'a>> {
    section(file, fields.u64()?, fields.u64()?)
}

/// linux-perf-data parses attributes only as part of a file, so they become a pipe of one record.
fn parse_attributes(raw: Bytes) -> Option<PerfEventAttr> {
    let declared = raw.at(4)?.u32()?;
    let raw = { raw }.take(declared.into())?;
    let size = u16::try_from(raw.rest.len() + HEADER_SIZE).ok()?;
    let mut fields = [
        b"PERFILE2".to_vec(),
        PIPE_HEADER_SIZE.to_le_bytes().to_vec(),
        kind::ATTRIBUTES.to_le_bytes().to_vec(),
        vec![0, 0],
        size.to_le_bytes().to_vec(),
    ];
    if raw.endian == Endianness::BigEndian {
        fields.iter_mut().for_each(|field| field.reverse());
    }
    let pipe = [&fields.concat(), raw.rest].concat();
    let reader = PerfFileReader::parse_pipe(&pipe[..]).ok()?;
    Some(reader.perf_file.event_attributes().first()?.attr)
}

/// For a recording that was killed before perf wrote the names.
fn default_name(kind: PerfEventType, config: u64) -> String {
    let names: &[&str] = match kind {
        PerfEventType::Hardware(..) => &[
            "cycles",
            "instructions",
            "cache-references",
            "cache-misses",
            "branches",
            "branch-misses",
        ],
        PerfEventType::Software(_) => &[
            "cpu-clock",
            "task-clock",
            "page-faults",
            "context-switches",
            "cpu-migrations",
            "minor-faults",
            "major-faults",
        ],
        _ => &[],
    };
    // The upper half tells the kind of core.
    let name = names.get(config as u32 as usize);
    name.map_or_else(|| format!("event-{config:#x}"), |&name| name.to_owned())
}
