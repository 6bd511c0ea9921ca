//! The processed format: finds each thread's tables, wherever its version keeps them.

use super::categories::Categories;
use super::marker_table::{self, MarkerRow};
use super::meta::{Meta, RawLibrary, process_name};
use super::metrics::{self, Allocation};
use super::processed_frames::{FrameImport, Lookups};
use super::processed_shapes::{SampleTable, Tables, rows};
use super::sidecar::Sidecar;
use super::stacks::{Parents, SampleColumns, StackImport};
use super::{flags, markers};
use crate::profile::{
    Deopt, LibraryId, Marker, Profile, Quantity, Recording, Samples, Thread, Time, Unit,
};
use crate::read::Job;
use crate::read::column::Column;
use crate::read::fault::{Result, bail};
use crate::read::json::{self, Numbers, Outline, Text};
use crate::read::units::Units;

/// What the threads of a profile have in common.
pub struct Header<'a> {
    pub meta: &'a Meta,
    pub version: u32,
    pub libs: Vec<RawLibrary>,
    pub shared: Tables,
}

pub fn read_json(job: Job, mut outline: Outline, meta: &Meta, version: u32) -> Result<Recording> {
    let libs = outline.take("libs")?.unwrap_or_default();
    let shared = outline.take("shared")?.unwrap_or_default();
    let input = job.input;
    read(job, Header { meta, version, libs, shared }, |add_thread| {
        json::for_each_element(input, &["threads"], |_, text| json::parse_tables(text), add_thread)
    })
}

pub fn read(
    job: Job,
    header: Header,
    for_each_thread: impl FnOnce(&mut dyn FnMut(Tables) -> Result<()>) -> Result<()>,
) -> Result<Recording> {
    let (Job { profile, path, .. }, Header { meta, version, libs, mut shared }) = (job, header);
    flags::blank_absent_cells(&mut shared, version)?;
    let mut recording = meta.recording();
    let sidecar = Sidecar::beside(path, profile).unwrap_or_else(|diagnostic| {
        recording.diagnostics.push(*diagnostic);
        Sidecar::default()
    });
    let libraries = add_libraries(&libs, profile);
    let categories = Categories::new(meta, version < 54, profile);
    let common = Lookups {
        version,
        shared: &shared,
        strings: shared.string_array.as_deref().unwrap_or_default(),
        libraries: &libraries,
        categories: &categories,
        sidecar: &sidecar,
        script_language: meta.script_language(),
    };
    let mut shared_import = Import::new(&shared, common)?;
    let (mut units, first_thread) = (Units::default(), profile.threads.len());
    for_each_thread(&mut |mut tables| {
        flags::blank_absent_cells(&mut tables, version)?;
        let own_libraries = tables.libs.as_deref().map(|libs| add_libraries(libs, profile));
        let lookups = Lookups {
            strings: tables.string_array.as_deref().unwrap_or(common.strings),
            libraries: own_libraries.as_deref().unwrap_or(common.libraries),
            ..common
        };
        let Some(table) = &tables.samples else { bail!("it has no `samples` table") };
        let mut own_import = Import::new(&tables, lookups)?;
        let name = tables.name.to_string();
        let mut thread = match (&mut own_import, &mut shared_import) {
            (Some(own), _) => own.thread(table, &tables, meta, profile)?,
            (None, Some(shared)) => shared.thread(table, &tables, meta, profile)?,
            (None, None) => bail!("it has no `stackTable`, and there is no shared one"),
        };
        if thread.samples.len() > 0 && !units.admits(unit(table), &name) {
            thread.samples = Samples::default();
        }
        if thread.all_samples().any(|samples| samples.len() > 0) {
            let deopts = deopts(&tables, lookups.strings, profile);
            let process = process_name(&tables.process_name, &tables.process_type);
            let (pid, tid) = (tables.pid.to_string(), tables.tid.to_string());
            let id = profile.threads.push(Thread { name, process, pid, tid, deopts, ..thread });
            let markers = all_markers(&tables, lookups.strings, profile);
            profile.add_markers(vec![id], markers);
        }
        Ok(())
    })?;
    units.describe(&mut recording);
    metrics::declare(meta, &mut profile.threads.values_mut()[first_thread..], &mut recording);
    Ok(recording)
}

fn add_libraries(libs: &[RawLibrary], profile: &mut Profile) -> Vec<LibraryId> {
    libs.iter().map(|lib| profile.add_library(lib.library())).collect()
}

/// The state of copying one set of stack, frame and function tables.
struct Import<'a> {
    stacks: StackImport<'a>,
    frames: FrameImport<'a>,
}

impl<'a> Import<'a> {
    fn new(tables: &'a Tables, lookups: Lookups<'a>) -> Result<Option<Self>> {
        let Some(table) = &tables.stack_table else { return Ok(None) };
        let (parents, cells) = match &table.prefix_offset {
            Some(cells) => (Parents::Offsets(Column::new("stackTable.prefixOffset", cells)), cells),
            None => {
                (Parents::Indexes(Column::new("stackTable.prefix", &table.prefix)), &table.prefix)
            }
        };
        let rows = rows(table.length, &[&table.frame, cells]);
        let stacks = StackImport::new(parents, rows, lookups.version < 38)?;
        Ok(Some(Self { stacks, frames: FrameImport::new(tables, table, parents, lookups) }))
    }

    /// With the samples of all metrics, and nothing else.
    fn thread(
        &mut self,
        table: &SampleTable,
        tables: &Tables,
        meta: &Meta,
        profile: &mut Profile,
    ) -> Result<Thread> {
        let mut thread =
            Thread { samples: self.samples(table, meta, profile)?, ..Thread::default() };
        let mut allocations = Vec::new();
        for (name, is_native, table) in [
            ("jsAllocations", false, &tables.js_allocations),
            ("nativeAllocations", true, &tables.native_allocations),
        ] {
            let Some(table) = table else { continue };
            let rows = self.samples(table, meta, profile).map_err(|fault| fault.within(name))?;
            allocations.extend((0..rows.len()).map(|row| Allocation {
                is_native,
                stack: rows.stacks[row],
                time: rows.times.at(row),
                bytes: rows.weight(row),
                address: table.memory_address.get(row).and_then(|address| address.get()),
            }));
        }
        metrics::add_allocations(&mut thread, allocations);
        Ok(thread)
    }

    fn samples(
        &mut self,
        table: &SampleTable,
        meta: &Meta,
        profile: &mut Profile,
    ) -> Result<Samples> {
        let times = match table.time {
            Some(_) => Column::new("samples.time", &table.time),
            None => Column::new("samples.timeDeltas", &table.time_deltas),
        };
        let weights = match table.weight {
            Some(_) => Column::new("samples.weight", &table.weight),
            None => Column::new("samples.duration", &table.duration),
        };
        let length =
            table.length.get().map_or(table.stack.len().max(times.cells.len()), |n| n as usize);
        let column_of_stacks = Column::new("samples.stack", &table.stack).whole(length)?;
        if table.stack.len() > length && times.cells.len() > length {
            bail!("samples.length is {length}, but its columns have {} rows", table.stack.len());
        }
        let reached = self.stacks.reached_by(column_of_stacks)?;
        let frames = self.frames.of_stacks(&reached, profile)?;
        self.stacks.copy(&reached, &frames, profile)?;
        let frame = |row, role, profile: &mut Profile| self.frames.of_stack(row, role, profile);
        let stacks = self.stacks.stacks(column_of_stacks, profile, frame)?;
        let columns = SampleColumns {
            times,
            times_are_deltas: table.time.is_none(),
            weights,
            cpu: Column::new("samples.threadCPUDelta", &table.cpu),
            cpu_factor: meta.cpu_unit().map(|(_, factor)| factor),
            time_offset: Time::ZERO,
        };
        columns.samples(stacks)
    }
}

fn unit(table: &SampleTable) -> Unit {
    match table.weight_type.text() {
        None if table.duration.is_some() => Unit::milliseconds(),
        None | Some("samples") => Unit::default(),
        Some("tracing-ms") => Unit::milliseconds(),
        Some("bytes") => Unit::bytes(),
        Some(other) => Unit::new(other, Quantity::Count),
    }
}

fn all_markers(tables: &Tables, strings: &[Text], profile: &mut Profile) -> Vec<Marker> {
    let Some(table) = &tables.markers else { return Vec::new() };
    let starts = if table.start_time.is_empty() { &table.time } else { &table.start_time };
    let rows = table.name.iter().enumerate().map(|(row, name)| {
        let cell = |column: &Numbers| column.get(row).unwrap_or_default();
        let (start, end, phase) = (cell(starts), cell(&table.end_time), cell(&table.phase));
        MarkerRow { name, start, end, phase, data: table.data.get(row) }
    });
    marker_table::markers(rows, strings, Time::ZERO, &mut profile.strings)
}

fn deopts(tables: &Tables, strings: &[Text], profile: &mut Profile) -> Vec<Deopt> {
    let Some(table) = &tables.markers else { return Vec::new() };
    let times = if table.start_time.is_empty() { &table.time } else { &table.start_time };
    let rows = table.name.iter().zip(times.iter()).enumerate();
    rows.filter_map(|(row, (name, time))| {
        let (name, time) = (strings.get(name.small()? as usize)?, Time::from_millis(time.0)?);
        markers::deopt(name, table.data.get(row), time, strings, &mut profile.strings)
    })
    .collect()
}
