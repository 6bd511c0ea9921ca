//! The CPU profile of gperftools, which is read by filling pprof's tables from it.
//!
//! It is a row of machine words: a header, then for each stack its count, depth and addresses, then
//! an end mark. The text of `/proc/self/maps` follows.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::messages::{Location, Mapping, Sample, Tables, ValueType};
use crate::profile::{Diagnostic, DiagnosticKind, Recording, Value, phrase};
use crate::read::allowance::Allowance;
use crate::read::fault::{Result, bail};
use crate::read::{Job, foreign, limits};

pub fn recognises(head: &[u8]) -> bool {
    Header::read(head).is_some()
}

pub fn read(job: Job) -> Result<Recording> {
    let data = job.input.mapped()?;
    let Some((Header { is_java: false, microseconds }, first)) = Header::read(&data) else {
        return Err(foreign::refusal_of_legacy_pprof(job.path));
    };
    let Some(period) = i64::try_from(microseconds).ok().and_then(|it| it.checked_mul(1000)) else {
        bail!("{microseconds} microseconds are not a possible sampling period");
    };
    let allowance = Allowance::new(job.input.size, job.profile);
    let (mut words, mut stacks) = (first, 0);
    let mut addresses = IndexSet::<u64, FxBuildHasher>::default();
    let is_whole = loop {
        match words.record()? {
            Record::Stack { leaf_first, .. } => addresses.extend(leaf_first),
            Record::End => break true,
            Record::Cut => break false,
        }
        stacks += 1;
        allowance.check_rows(addresses.len().max(stacks))?;
    };
    if !is_whole && stacks == 0 {
        bail!(
            "this gperftools profile ends before its first stack. Did the program exit normally?"
        );
    }

    let mut tables = cpu_tables(period);
    if is_whole {
        add_mappings(&mut tables, words.rest, allowance)?;
    }
    add_locations(&mut tables, addresses.iter().copied());
    let cut = data.len() - words.rest.len();
    let mut words = first;
    let samples = std::iter::from_fn(|| {
        let Ok(Record::Stack { count, leaf_first }) = words.record() else { return None };
        let ids = leaf_first.iter().filter_map(|address| addresses.get_index_of(address));
        let count = i64::try_from(count).unwrap_or(i64::MAX);
        let values = vec![count, count.saturating_mul(period)];
        let locations = ids.map(|index| index as u64 + 1).collect();
        Some(Ok(Sample { locations, values, labels: Vec::new() }))
    });
    let mut recording = super::add_samples(job, &tables, samples)?;
    recording.format = "gperftools".to_owned();
    if !is_whole {
        let problem = phrase!(
            "The profile is cut short at byte {}, after {}. The rest is missing, and with it the \
             list of libraries, so no address has a name.",
            cut,
            Value::Counted(stacks, "stack")
        );
        let remedy = "Let the program exit normally, or call ProfilerStop.";
        let diagnostic = Diagnostic::new(DiagnosticKind::Damage, problem).with_remedy(remedy);
        recording.diagnostics.push(diagnostic);
    }
    Ok(recording)
}

struct Header {
    is_java: bool,
    /// The sampling period.
    microseconds: u64,
}

impl Header {
    /// Also returns what follows. Only the header's fixed words tell their size and byte order.
    fn read(data: &[u8]) -> Option<(Self, Words<'_>)> {
        let layouts = [(8, false), (8, true), (4, false), (4, true)];
        layouts.into_iter().find_map(|(size, is_big_endian)| {
            let mut words = Words { rest: data, size, is_big_endian };
            match *words.take(5)? {
                [0, 3, version @ (0 | 1), microseconds @ (1..), 0] => {
                    Some((Self { is_java: version == 1, microseconds }, words))
                }
                _ => None,
            }
        })
    }
}

#[derive(Clone, Copy)]
struct Words<'a> {
    rest: &'a [u8],
    size: usize,
    is_big_endian: bool,
}

enum Record {
    Stack { count: u64, leaf_first: Vec<u64> },
    End,
    Cut,
}

impl Words<'_> {
    fn take(&mut self, count: usize) -> Option<Vec<u64>> {
        let append = |word: u64, &byte: &u8| word << 8 | u64::from(byte);
        let words = self.rest.split_off(..count * self.size)?.chunks(self.size);
        let word = |bytes: &[u8]| match self.is_big_endian {
            true => bytes.iter().fold(0, append),
            false => bytes.iter().rev().fold(0, append),
        };
        Some(words.map(word).collect())
    }

    fn record(&mut self) -> Result<Record> {
        let mut words = *self;
        let Some(&[count, depth]) = words.take(2).as_deref() else { return Ok(Record::Cut) };
        let depth = usize::try_from(depth).unwrap_or(usize::MAX);
        limits::check_depth(depth)?;
        let Some(mut leaf_first) = words.take(depth) else { return Ok(Record::Cut) };
        *self = words;
        match (count, &leaf_first[..]) {
            (0, [0]) => return Ok(Record::End),
            // The leaf comes from the signal's context, and some unwinders report it again.
            (_, [leaf, next, ..]) if leaf == next => drop(leaf_first.remove(1)),
            _ => {}
        }
        // A return address lies just after its call.
        leaf_first.iter_mut().skip(1).for_each(|address| *address = address.saturating_sub(1));
        Ok(Record::Stack { count, leaf_first })
    }
}

/// The sample types that pprof gives such a profile, so that it compares with a converted one.
fn cpu_tables(period: i64) -> Tables {
    let mut tables = Tables { period, strings: vec![Vec::new()], ..Tables::default() };
    let mut kind = |name: &str, unit: &str| ValueType {
        name: tables.add_string(name.as_bytes()),
        unit: tables.add_string(unit.as_bytes()),
    };
    let (samples, cpu) = (kind("samples", "count"), kind("cpu", "nanoseconds"));
    Tables { sample_types: vec![samples, cpu], period_type: Some(cpu), ..tables }
}

fn add_mappings(tables: &mut Tables, text: &[u8], allowance: Allowance) -> Result<()> {
    // After a line `build=PATH`, paths can be written as `$build`.
    let (mut build, mut path_bytes) = ("", 0);
    let text = crate::text::decode_name(text);
    for line in text.lines().map(str::trim) {
        if let Some(path) = line.strip_prefix("build=") {
            limits::check_name(path.as_bytes())?;
            build = path;
        } else if let Some((mapping, path)) = executable_mapping(line) {
            let file = tables.add_string(path.replacen("$build", build, 1).as_bytes());
            path_bytes += path.len() + build.len();
            let id = tables.mappings.len() as u64 + 1;
            tables.mappings.push(Mapping { id, file, ..mapping });
            allowance.check_rows(path_bytes + tables.mappings.len())?;
        }
    }
    Ok(())
}

/// `START-END PERMISSIONS OFFSET DEVICE INODE PATH`, where the path may hold spaces.
fn executable_mapping(mut line: &str) -> Option<(Mapping, &str)> {
    let [range, permissions, offset, _device, _inode] = std::array::from_fn(|_| {
        let (field, rest) = line.split_once(' ').unwrap_or((line, ""));
        line = rest.trim_start();
        field
    });
    let hex = |digits| u64::from_str_radix(digits, 16).ok();
    let (start, limit) = range.split_once('-')?;
    let (start, limit, file_offset) = (hex(start)?, hex(limit)?, hex(offset)?);
    let mapping = Mapping { start, limit, file_offset, ..Mapping::default() };
    permissions.contains('x').then_some((mapping, line))
}

fn add_locations(tables: &mut Tables, addresses: impl Iterator<Item = u64>) {
    let mut starts = Vec::from_iter(tables.mappings.iter().map(|it| (it.start, it.id)));
    starts.sort_unstable();
    let locations = addresses.zip(1..).map(|(address, id)| {
        let before = &starts[..starts.partition_point(|&(start, _)| start <= address)];
        let mapping = before.last().map_or(0, |&(_, id)| id);
        Location { id, mapping, address, lines: Vec::new() }
    });
    tables.locations = locations.collect();
}

impl Tables {
    fn add_string(&mut self, text: &[u8]) -> i64 {
        self.strings.push(text.to_owned());
        self.strings.len() as i64 - 1
    }
}
