//! Cuts the data section into records, undoes `perf record -z`, and puts records in order of time.
//!
//! linux-perf-data's own reader allocates whatever sizes a file claims, and gives up on the file of
//! a recording that was killed. So it is given single records that are known to be whole.

use std::borrow::Cow;

use linux_perf_data::Endianness;
use zstd::stream::raw::{Decoder, Operation};

use super::bytes::Bytes;
use crate::read::fault::{Fault, Result};
use crate::read::limits;

pub const HEADER_SIZE: usize = 8;

pub mod kind {
    pub const SAMPLE: u32 = 9;
    pub const MMAP2: u32 = 10;
    pub const LOST_SAMPLES: u32 = 13;
    pub const DEFERRED_CALL_CHAIN: u32 = 22;
    /// From here on, records come from perf itself and not from the kernel.
    pub const ATTRIBUTES: u32 = 64;
    pub const TRACING_DATA: u32 = 66;
    pub const BUILD_ID: u32 = 67;
    pub const FINISHED_ROUND: u32 = 68;
    pub const AUXTRACE: u32 = 71;
    pub const FEATURE: u32 = 80;
    pub const COMPRESSED: u32 = 81;
    pub const COMPRESSED_PADDED: u32 = 83;
}

#[derive(Clone)]
pub struct Record<'a> {
    /// Its place among the records of its file, from 1.
    pub number: u32,
    pub kind: u32,
    pub misc: u16,
    body: Cow<'a, [u8]>,
    endian: Endianness,
}

impl<'a> Record<'a> {
    /// Takes the next record, unless it is cut short or impossible.
    pub fn take(data: &mut Bytes<'a>) -> Option<Self> {
        let mut rest = *data;
        let (kind, misc, size) = (rest.u32()?, rest.u16()?, rest.u16()?);
        let body = rest.take(u64::from(size).checked_sub(HEADER_SIZE as u64)?)?;
        // These two are followed by data that their size leaves out.
        match kind {
            kind::TRACING_DATA => rest.take({ body }.u32()?.into())?,
            kind::AUXTRACE => rest.take({ body }.u64()?)?,
            _ => body,
        };
        *data = rest;
        Some(Self { number: 0, kind, misc, body: body.rest.into(), endian: data.endian })
    }

    pub fn body(&self) -> Bytes<'_> {
        Bytes { rest: &self.body, endian: self.endian }
    }

    pub fn into_owned(self) -> Record<'static> {
        Record { body: self.body.into_owned().into(), ..self }
    }
}

/// Visits the records in the file's order, each with the share of the data that precedes it.
/// `saved_size` is that of the file, which may have been compressed once more.
/// Returns how many bytes at the end could not be read.
pub fn for_each_record<'a>(
    mut data: Bytes<'a>,
    saved_size: u64,
    mut visit: impl FnMut(Record<'a>, f64) -> Result<()>,
) -> Result<usize> {
    let (size, mut number) = (data.rest.len(), 0u32);
    let mut visit = |record, share| {
        number = number.saturating_add(1);
        visit(Record { number, ..record }, share)
    };
    let mut allowance = limits::inflated_size(saved_size);
    // All compressed records form one zstd stream, and a record can straddle two of them.
    let (mut decoder, mut inflated, mut block) = (Decoder::new()?, Vec::new(), vec![0; 128 << 10]);
    while let Some(record) = Record::take(&mut data) {
        let share = 1.0 - data.rest.len() as f64 / size as f64;
        let mut body = record.body();
        let compressed = match record.kind {
            kind::COMPRESSED => Some(body),
            kind::COMPRESSED_PADDED => body.u64().and_then(|length| body.take(length)),
            _ => {
                visit(record, share)?;
                continue;
            }
        };
        let damaged = || Fault("its compressed records are damaged".to_owned());
        let mut compressed = compressed.ok_or_else(damaged)?.rest;
        loop {
            let step = decoder.run_on_buffers(compressed, &mut block).map_err(|_| damaged())?;
            compressed = &compressed[step.bytes_read..];
            allowance = (allowance.checked_sub(step.bytes_written as u64))
                .ok_or_else(limits::inflates_too_far)?;
            inflated.extend_from_slice(&block[..step.bytes_written]);
            let mut inner = Bytes { rest: &inflated, ..data };
            while let Some(record) = Record::take(&mut inner) {
                visit(record.into_owned(), share)?;
            }
            if inner.rest.len() > usize::from(u16::MAX) {
                return Err(damaged());
            }
            inflated.drain(..inflated.len() - inner.rest.len());
            if compressed.is_empty() && step.bytes_written < block.len() {
                break;
            }
        }
    }
    Ok(data.rest.len() + inflated.len())
}

/// perf empties each processor's buffer in turn. Once a round of that has ended, nothing can come
/// that is earlier than the latest record of the round before.
#[derive(Default)]
pub struct TimeOrder<'a> {
    waiting: Vec<(u64, Record<'a>)>,
    latest: u64,
    latest_of_last_round: u64,
}

impl<'a> TimeOrder<'a> {
    /// A record without a time stays behind those that came before it.
    pub fn push(&mut self, time: Option<u64>, record: Record<'a>) {
        let time = time.unwrap_or(self.latest);
        self.latest = self.latest.max(time);
        self.waiting.push((time, record));
    }

    pub fn end_round(&mut self) -> impl Iterator<Item = Record<'a>> {
        let until = std::mem::replace(&mut self.latest_of_last_round, self.latest);
        self.release(until)
    }

    pub fn release(&mut self, until: u64) -> impl Iterator<Item = Record<'a>> {
        self.waiting.sort_by_key(|&(time, _)| time);
        let ready = self.waiting.partition_point(|&(time, _)| time <= until);
        self.waiting.drain(..ready).map(|(_, record)| record)
    }
}
