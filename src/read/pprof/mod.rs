//! pprof's protocol buffers, as Go, gperftools, pprof-rs and many agents write them.

mod locations;
mod messages;

use std::borrow::Cow;

use prost::Message;

use self::locations::Locations;
use self::messages::{
    LOCATION_FIELD, SAMPLE_FIELD, SAMPLE_TYPE_FIELD, STRING_FIELD, Sample, Tables, ValueType,
    count_lines, next_field,
};
use super::allowance::Allowance;
use super::fault::{Fault, Result, bail};
use super::{Job, events, limits};
use crate::profile::{Profile, Quantity, Recording, Samples, Thread, Time, Unit, file_name};

/// The format has no signature, so the head must consist of its fields and must not be text.
pub fn recognises(mut head: &[u8]) -> bool {
    /// A key and a length, which the end of the head may have cut.
    const LONGEST_PREFIX: usize = 11;
    let is_binary = head.iter().any(|byte| (1..b'\t').contains(byte));
    let mut fields = 0;
    while !head.is_empty() {
        let is_last = head.len() < LONGEST_PREFIX;
        match next_field(&mut head) {
            Some((1..=15, _)) => fields += 1,
            Some(_) => {}
            None if is_last => break,
            None => return false,
        }
    }
    is_binary && fields >= 2
}

pub fn read(job: Job) -> Result<Recording> {
    let data = job.input.mapped()?;
    let allowance = Allowance::new(job.input.size, job.profile);
    check_sizes(&data, allowance)?;
    let tables = Tables::decode(&data[..]).map_err(damaged)?;
    if tables.sample_types.is_empty() || tables.strings.is_empty() {
        bail!("this pprof profile is cut short: it has no sample types or no strings");
    }
    let names: Vec<_> =
        tables.sample_types.iter().map(|kind| tables.string(kind.name)).collect::<Result<_>>()?;
    let names: Vec<&str> = names.iter().map(|name| &**name).collect();
    let preferred = tables.string(tables.default_sample_type)?;
    let default = names.iter().position(|&name| name == preferred).unwrap_or(names.len() - 1);
    let choice = events::choose(&names, default, job.options.event.as_deref())?;
    let (unit, factor) = unit(&tables, &tables.sample_types[choice.index])?;

    let mut counter = Counter {
        locations: Locations::new(&tables, job.locator, allowance)?,
        values: names.len(),
        chosen: choice.index,
        factor,
        samples: Samples::default(),
    };
    let mut rest = &data[..];
    let fields = std::iter::from_fn(|| next_field(&mut rest));
    for (row, (_, bytes)) in fields.filter(|&(field, _)| field == SAMPLE_FIELD).enumerate() {
        counter.add(bytes, job.profile).map_err(|fault| fault.within(format!("sample {row}")))?;
    }
    // A heap in which everything was freed has nothing in use, but can still show what was allocated.
    if counter.samples.len() == 0 && job.options.profiles.len() == 1 {
        let choices = crate::text::listed(&names, 20);
        bail!("it has no weight in {}. The choices for --event are {choices}", names[choice.index]);
    }
    let (name, samples) = ("All threads".to_owned(), counter.samples);
    job.profile.threads.push(Thread { name, samples, ..Thread::default() });

    let program = tables.mappings.first().map(|main| tables.string(main.file)).transpose()?;
    Ok(Recording {
        format: "pprof".to_owned(),
        product: program.map(|path| file_name(&path).to_owned()).filter(|name| !name.is_empty()),
        started: (tables.time_nanos > 0).then(|| tables.time_nanos as f64 / 1e6),
        interval: interval(&tables)?,
        unit,
        timeless: Some("a pprof profile adds up its samples and records no times".to_owned()),
        remarks: choice.remarks,
        ..Recording::default()
    })
}

/// Decoding makes a row fifty times its size, so rows are counted first.
fn check_sizes(data: &[u8], allowance: Allowance) -> Result<()> {
    /// The most that a frame takes, with room for the sample's values and labels.
    const BYTES_PER_FRAME: usize = 16;
    let (mut rest, mut sample_types, mut rows) = (data, 0, 0);
    while !rest.is_empty() {
        let offset = data.len() - rest.len();
        let Some((field, bytes)) = next_field(&mut rest) else {
            bail!("this pprof profile is damaged or cut short at byte {offset}");
        };
        match field {
            SAMPLE_TYPE_FIELD => sample_types += 1,
            SAMPLE_FIELD => limits::check_depth(bytes.len() / BYTES_PER_FRAME)?,
            LOCATION_FIELD => rows += 1 + count_lines(bytes, allowance.rows),
            ..=STRING_FIELD => rows += 1,
            _ => {}
        }
        limits::check_events(sample_types)?;
        allowance.check_rows(rows)?;
    }
    Ok(())
}

impl Tables {
    fn string(&self, index: i64) -> Result<Cow<'_, str>> {
        let Some(bytes) = usize::try_from(index).ok().and_then(|at| self.strings.get(at)) else {
            bail!("it refers to string {index}, but has {} strings", self.strings.len());
        };
        limits::check_name(bytes)?;
        Ok(crate::text::decode_name(bytes))
    }
}

fn damaged(error: prost::DecodeError) -> Fault {
    Fault(format!("this pprof profile is damaged or cut short ({error})"))
}

/// The unit, named after the sample type, and the factor that turns values into it.
fn unit(tables: &Tables, kind: &ValueType) -> Result<(Unit, f64)> {
    let (name, unit) = (tables.string(kind.name)?, tables.string(kind.unit)?);
    let (quantity, factor) = match unit.trim_end_matches('s') {
        "nanosecond" | "n" => (Quantity::Nanoseconds, 1.0),
        "microsecond" | "u" => (Quantity::Nanoseconds, 1e3),
        "millisecond" | "m" => (Quantity::Nanoseconds, 1e6),
        "second" => (Quantity::Nanoseconds, 1e9),
        "byte" => (Quantity::Bytes, 1.0),
        "kilobyte" => (Quantity::Bytes, 1024.0),
        "megabyte" => (Quantity::Bytes, 1024.0 * 1024.0),
        "count" | "" => (Quantity::Count, 1.0),
        _ if name == unit => (Quantity::Count, 1.0),
        _ => return Ok((Unit::new(&format!("{name} ({unit})"), Quantity::Count), 1.0)),
    };
    Ok((Unit::new(&name, quantity), factor))
}

fn interval(tables: &Tables) -> Result<Option<Time>> {
    let Some(kind) = &tables.period_type else { return Ok(None) };
    let (unit, factor) = unit(tables, kind)?;
    let is_time = unit.quantity == Quantity::Nanoseconds && tables.period > 0;
    Ok(Time::from_millis(tables.period as f64 * factor / 1e6).filter(|_| is_time))
}

struct Counter<'a> {
    locations: Locations<'a>,
    /// How many values each sample has, and which of them counts.
    values: usize,
    chosen: usize,
    factor: f64,
    samples: Samples,
}

impl Counter<'_> {
    fn add(&mut self, bytes: &[u8], profile: &mut Profile) -> Result<()> {
        let sample = Sample::decode(bytes).map_err(damaged)?;
        if sample.values.len() != self.values {
            bail!("it has {} values for {} sample types", sample.values.len(), self.values);
        }
        let weight = limits::checked_weight(sample.values[self.chosen] as f64 * self.factor)?;
        if weight != 0.0 {
            self.samples.push(self.locations.stack(&sample.locations, profile)?, None, weight);
        }
        Ok(())
    }
}
