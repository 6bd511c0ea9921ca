//! The Gecko format, which Firefox itself writes: one profile for each process, with absolute addresses.

use std::ops::Range;

use super::categories::{Categories, CategoryColumns};
use super::gecko_shapes::{Member, Process, RawThread, Rows, Stringified};
use super::location::{self, Location};
use super::marker_table::{self, MarkerCell, MarkerRow};
use super::markers;
use super::meta::{Meta, process_name};
use super::metrics::{self, Allocation};
use super::stacks::{Parents, Role, SampleColumns, StackImport};
use super::version::Version;
use crate::profile::{
    Address, Deopt, Frame, Library, LibraryId, Marker, Position, Profile, Recording, Script,
    SourceId, Thread, Time,
};
use crate::read::column::Column;
use crate::read::fault::{Result, bail};
use crate::read::json::{self, Number, Outline, Scalar};
use crate::read::{Job, limits};

pub fn read(job: Job, mut outline: Outline, meta: Meta) -> Result<Recording> {
    let Job { input, profile, .. } = job;
    let libs = outline.take("libs")?.unwrap_or(Stringified(Vec::new()));
    let sources = outline.take("sources")?.unwrap_or_default();
    let root = Process { meta, libs, sources, ..Process::default() };
    let (reader, first_thread) = (Reader::new(&root.meta, profile), profile.threads.len());
    let context = reader.context(&root, profile)?;
    let parse = |key: &str, text: &[u8]| match (key, text.first()) {
        ("processes", _) => json::parse(text).map(Member::Process),
        (_, Some(b'"')) => json::parse(text),
        _ => json::parse(text).map(Member::Thread),
    };
    let add = |member| reader.add_member(&member, &context, profile);
    json::for_each_element(input, &["threads", "processes"], parse, add)?;
    Ok(recording(&root.meta, &mut profile.threads.values_mut()[first_thread..]))
}

fn recording(meta: &Meta, threads: &mut [Thread]) -> Recording {
    let mut recording = meta.recording();
    metrics::declare(meta, threads, &mut recording);
    recording
}

/// A profile inside `{"profile": …}`, as the profiler's first front end saved it.
pub fn read_wrapped(job: Job, mut outline: Outline) -> Result<Recording> {
    let root: Process = outline.take("profile")?.unwrap_or_default();
    let Some(version) = root.meta.version.small() else {
        bail!("its `profile` is not a Gecko profile");
    };
    let first_thread = job.profile.threads.len();
    let added = Reader::new(&root.meta, job.profile).add_process(&root, job.profile);
    let threads = &mut job.profile.threads.values_mut()[first_thread..];
    Version::gecko(version).describe(added.map(|()| recording(&root.meta, threads)))
}

struct Reader<'a> {
    root: &'a Meta,
    categories: Categories,
}

/// What the threads of one process share.
struct Context {
    mappings: Vec<Mapping>,
    sources: Vec<Option<SourceId>>,
    time_offset: Time,
}

struct Mapping {
    range: Range<u64>,
    base: u64,
    library: LibraryId,
}

impl<'a> Reader<'a> {
    fn new(root: &'a Meta, profile: &mut Profile) -> Self {
        Self { root, categories: Categories::new(root, true, profile) }
    }

    fn context(&self, process: &Process, profile: &mut Profile) -> Result<Context> {
        let whole = |number: &Option<serde_json::Number>| {
            let number = number.as_ref()?;
            number.as_u64().or(number.as_f64().map(|number| number as u64))
        };
        let mut mappings = Vec::new();
        for lib in &process.libs.0 {
            let Some((start, end)) = whole(&lib.start).zip(whole(&lib.end)) else { continue };
            let base = start.wrapping_sub(whole(&lib.offset).unwrap_or(0));
            mappings.push(Mapping {
                range: start..end,
                base,
                library: profile.add_library(lib.library()),
            });
        }
        mappings.sort_by_key(|mapping| mapping.range.start);
        let offset =
            Number(process.meta.start_time.0 - self.root.start_time.0).get().unwrap_or(0.0);
        let Some(time_offset) = Time::from_millis(offset) else {
            bail!("meta.startTime is not a possible time");
        };
        let sources = (0..process.sources.len()).map(|row| source(&process.sources, row, profile));
        Ok(Context { mappings, sources: sources.collect(), time_offset })
    }

    fn add_process(&self, process: &Process, profile: &mut Profile) -> Result<()> {
        let context = self.context(process, profile)?;
        for (index, member) in process.threads.iter().enumerate() {
            self.add_member(member, &context, profile)
                .map_err(|fault| fault.within(format!("threads[{index}]")))?;
        }
        for (index, child) in process.processes.iter().enumerate() {
            self.add_process(child, profile)
                .map_err(|fault| fault.within(format!("processes[{index}]")))?;
        }
        Ok(())
    }

    fn add_member(&self, member: &Member, context: &Context, profile: &mut Profile) -> Result<()> {
        match member {
            Member::Thread(thread) => self.add_thread(thread, context, profile),
            Member::Process(process) => self.add_process(process, profile),
        }
    }

    fn add_thread(
        &self,
        thread: &RawThread,
        context: &Context,
        profile: &mut Profile,
    ) -> Result<()> {
        let (samples, stacks) = (&thread.samples, &thread.stack_table);
        let allocated = Vec::from_iter(marker_rows(thread).filter_map(|row| {
            let payload = row.data?.payload()?.allocation.as_deref()?;
            Some((Time::from_millis(row.start.0)? + context.time_offset, payload))
        }));
        if samples.len() == 0 && allocated.is_empty() {
            return Ok(());
        }
        let mut frames = vec![[None; 2]; thread.frame_table.len()];
        let frame_column = stacks.column("stackTable.frame");
        let mut frame_of_stack = |stack, role: Role, profile: &mut Profile| {
            let row = frame_column.index(stack, frames.len())?;
            if let Some(id) = frames[row][role as usize] {
                return Ok(id);
            }
            let frame = self.frame(thread, row, role, context, profile)?;
            Ok(*frames[row][role as usize].insert(profile.add_frame(frame)))
        };
        let parents = Parents::Indexes(stacks.column("stackTable.prefix"));
        let sampled = samples.column("samples.stack").whole(samples.len())?;
        let mut import = StackImport::new(parents, stacks.len(), true)?;
        let stacks = import.stacks(sampled, profile, &mut frame_of_stack)?;
        // A marker's stack is taken in a call, so even its leaf is a return address.
        let cells = Vec::from_iter(allocated.iter().map(|(_, payload)| payload.stack));
        let callers = import.stacks(
            Column::new("markers.data.stack", &cells[..]),
            profile,
            |row, _, it| frame_of_stack(row, Role::Caller, it),
        )?;
        let allocations = allocated.into_iter().zip(callers).map(|((time, payload), stack)| {
            let bytes = limits::checked_weight(payload.bytes.get().unwrap_or(0.0))?;
            let (is_native, address) = (payload.is_native, payload.address.get());
            Ok(Allocation { is_native, stack, time, bytes, address })
        });
        let columns = SampleColumns {
            times: samples.column("samples.time"),
            times_are_deltas: false,
            weights: Column::new("samples.weight", &None),
            cpu: samples.column("samples.threadCPUDelta"),
            cpu_factor: self.root.cpu_unit().map(|(_, factor)| factor),
            time_offset: context.time_offset,
        };

        let markers = all_markers(thread, context.time_offset, profile);
        let mut thread = Thread {
            name: thread.name.to_string(),
            process: process_name(&thread.process_name, &thread.process_type),
            pid: thread.pid.to_string(),
            tid: thread.tid.to_string(),
            samples: columns.samples(stacks)?,
            deopts: deopts(thread, context.time_offset, profile),
            ..Thread::default()
        };
        metrics::add_allocations(&mut thread, allocations.collect::<Result<_>>()?);
        let id = profile.threads.push(thread);
        profile.add_markers(vec![id], markers);
        Ok(())
    }

    fn frame(
        &self,
        thread: &RawThread,
        row: usize,
        role: Role,
        context: &Context,
        profile: &mut Profile,
    ) -> Result<Frame> {
        let (table, strings) = (&thread.frame_table, &thread.string_table);
        let text = &strings[table.column("frameTable.location").index(row, strings.len())?];
        let line = table.column("frameTable.line").cell(row).small();
        let column = table.column("frameTable.column").cell(row).small();
        let mut frame = match Location::parse(text, line.is_some()) {
            Location::Address(address) => context.address_frame(address, role, profile),
            Location::Label(label) => profile.label_frame(label),
            Location::Native { name, library, place } => {
                let known = profile
                    .libraries
                    .iter()
                    .find(|(_, known)| known.name == library)
                    .map(|(id, _)| id);
                let library = known.unwrap_or_else(|| {
                    profile.add_library(Library { name: library.into(), ..Library::default() })
                });
                let source = place.as_ref().map(|place| profile.add_source(place.url));
                let function = profile.add_named_function(
                    name,
                    Position::new(source, None, None),
                    Some(library),
                );
                Frame {
                    position: Position::new(source, place.and_then(|place| place.line), None),
                    ..Frame::of(function)
                }
            }
            Location::Script(place, index) => {
                let listed = index.and_then(|index| *context.sources.get(index)?);
                let source = Some(listed.unwrap_or_else(|| profile.add_source(place.url)));
                let definition = Position::new(source, place.line, place.column);
                let mut frame =
                    Frame::of(profile.add_script_function(place.function_name(), definition));
                frame.position = Position::new(source, line, column);
                frame.position_assumed = location::is_assumed(&frame, definition);
                frame
            }
        };
        let implementation =
            table.column("frameTable.implementation").optional_index(row, strings.len())?;
        let columns = CategoryColumns {
            category: table.column("frameTable.category"),
            subcategory: table.column("frameTable.subcategory"),
        };
        self.categories.classify(
            &mut frame,
            (columns, row),
            implementation.map(|index| &*strings[index]),
            profile,
        )?;
        Ok(frame)
    }
}

impl Context {
    fn address_frame(&self, address: u64, role: Role, profile: &mut Profile) -> Frame {
        let after = self.mappings.partition_point(|mapping| mapping.range.start <= address);
        match self.mappings[..after].last().filter(|mapping| mapping.range.contains(&address)) {
            Some(mapping) => {
                let relative = address.wrapping_sub(mapping.base).saturating_sub(role as u64);
                profile.unnamed_frame(mapping.library, Address(relative))
            }
            None => Frame::of(profile.add_unnamed_function(None, Address(address))),
        }
    }
}

fn source(table: &Rows<Scalar>, row: usize, profile: &mut Profile) -> Option<SourceId> {
    let text =
        |name| table.cells(name).get(row).and_then(Scalar::text).filter(|text| !text.is_empty());
    let offset = |name| {
        table
            .cells(name)
            .get(row)
            .and_then(|cell| cell.number().small())
            .unwrap_or(1)
            .saturating_sub(1)
    };
    let script = Script {
        text: None,
        source_map_url: text("sourceMapURL").map(|url| profile.strings.intern(url)),
        line_offset: offset("startLine"),
        column_offset: offset("startColumn"),
    };
    Some(profile.add_script(text("filename")?, script))
}

fn marker_rows(thread: &RawThread) -> impl Iterator<Item = MarkerRow<'_>> {
    let [names, starts, times, ends, phases, payloads] =
        ["name", "startTime", "time", "endTime", "phase", "data"]
            .map(|it| thread.markers.cells(it));
    let starts = if starts.is_empty() { times } else { starts };
    (0..names.len()).map(move |row| {
        let cell =
            |cells: &[MarkerCell]| cells.get(row).map(MarkerCell::number).unwrap_or_default();
        let [name, start, end, phase] = [names, starts, ends, phases].map(cell);
        MarkerRow { name, start, end, phase, data: payloads.get(row) }
    })
}

fn all_markers(thread: &RawThread, offset: Time, profile: &mut Profile) -> Vec<Marker> {
    marker_table::markers(marker_rows(thread), &thread.string_table, offset, &mut profile.strings)
}

fn deopts(thread: &RawThread, offset: Time, profile: &mut Profile) -> Vec<Deopt> {
    let strings = &thread.string_table;
    let deopt = |row: MarkerRow| {
        let name = strings.get(row.name.small()? as usize)?;
        let time = Time::from_millis(row.start.0)? + offset;
        markers::deopt(name, row.data, time, strings, &mut profile.strings)
    };
    marker_rows(thread).filter_map(deopt).collect()
}
