//! A sample record.
//!
//! linux-perf-data's parser takes the counters of a group for a single one and the reverse, and
//! multiplies lengths without checking them.

use linux_perf_data::linux_perf_event_reader::{BranchSampleFormat, SampleFormat as Has};

use super::bytes::Bytes;
use super::header::Event;
use crate::read::perf::OFF_CPU_EVENT;

/// In a call chain, it says that the user's part comes in a later record. A cookie follows it.
pub const DEFERRED_CONTEXT: u64 = -640i64 as u64;
const BRANCHES_HAVE_COUNTERS: u64 = 1 << 19;

pub struct Sample<'a> {
    pub instruction: Option<u64>,
    pub pid: i32,
    pub tid: i32,
    pub time: Option<u64>,
    pub period: Option<u64>,
    /// The ids and running totals of the counters that were read with the sample.
    pub counters: Vec<(u64, u64)>,
    pub call_chain: Option<Bytes<'a>>,
    /// The calls that `--call-graph lbr` found open, the latest first: source, target and flags.
    pub open_calls: Option<Bytes<'a>>,
    pub user_state: Option<UserState<'a>>,
}

/// What `--call-graph dwarf` copies from a thread.
#[derive(Clone, Copy)]
pub struct UserState<'a> {
    pub is_64_bit: bool,
    pub register_mask: u64,
    registers: Bytes<'a>,
    /// From the stack pointer upwards.
    pub stack: Bytes<'a>,
    /// The copy is as large as perf asked for, so the stack may go on beyond it.
    pub is_full: bool,
}

impl UserState<'_> {
    /// By perf's number for it.
    pub fn register(&self, number: u32) -> Option<u64> {
        let place = (self.register_mask & ((1 << number) - 1)).count_ones();
        let value = self.registers.at(u64::from(place) * 8)?.u64();
        value.filter(|_| self.register_mask >> number & 1 == 1)
    }
}

impl<'a> Sample<'a> {
    /// `None` if the record is shorter than its event says.
    pub fn parse(mut body: Bytes<'a>, event: &Event) -> Option<Self> {
        let has = |field| event.layout.sample_format.contains(field);
        let word =
            |body: &mut Bytes, field| if has(field) { body.u64().map(Some) } else { Some(None) };
        word(&mut body, Has::IDENTIFIER)?;
        let instruction = word(&mut body, Has::IP)?;
        let (pid, tid) =
            if has(Has::TID) { (body.u32()? as i32, body.u32()? as i32) } else { (0, 0) };
        let time = word(&mut body, Has::TIME)?;
        for field in [Has::ADDR, Has::ID, Has::STREAM_ID, Has::CPU] {
            word(&mut body, field)?;
        }
        let period = word(&mut body, Has::PERIOD)?;
        let counters =
            if has(Has::READ) { counters(&mut body, event.read_format)? } else { Vec::new() };
        let call_chain = match word(&mut body, Has::CALLCHAIN)? {
            Some(length) => Some(body.words(length)?),
            None => None,
        };
        let mut raw = None;
        if has(Has::RAW) {
            let size = body.u32()?;
            raw = Some(body.take(size.into())?);
        }
        let mut open_calls = None;
        if let Some(count) = word(&mut body, Has::BRANCH_STACK)? {
            let format = event.layout.branch_sample_format;
            body.words(format.contains(BranchSampleFormat::HW_INDEX).into())?;
            let branches = body.words(count.checked_mul(3)?)?;
            open_calls = format.contains(BranchSampleFormat::CALL_STACK).then_some(branches);
            if event.branch_format & BRANCHES_HAVE_COUNTERS != 0 {
                body.words(count)?;
            }
        }
        let mut user_state = None;
        if let Some(abi @ 1..) = word(&mut body, Has::REGS_USER)? {
            let register_mask = event.layout.sample_regs_user;
            let registers = body.words(register_mask.count_ones().into())?;
            if let Some(size) = word(&mut body, Has::STACK_USER)? {
                let mut copied = body.take(size)?;
                let stack = copied.take(if size > 0 { body.u64()?.min(size) } else { 0 })?;
                let is_full = stack.rest.len() as u64 == size;
                user_state = Some(UserState {
                    is_64_bit: abi == 2,
                    register_mask,
                    registers,
                    stack,
                    is_full,
                });
            }
        }
        let sample = Self {
            instruction,
            pid,
            tid,
            time,
            period,
            counters,
            call_chain,
            open_calls,
            user_state,
        };
        match raw {
            Some(raw) if event.name.starts_with(OFF_CPU_EVENT) => sample.with_wait(raw),
            _ => Some(sample),
        }
    }

    /// Newer versions of `--off-cpu` describe the thread that waited in a sample's raw data. The
    /// other fields are those of whatever ran when the wait ended.
    fn with_wait(self, mut raw: Bytes<'a>) -> Option<Self> {
        let (pid, tid, period) = (raw.u32()? as i32, raw.u32()? as i32, raw.u64()?);
        let length = raw.u64()?;
        let (period, call_chain) = (Some(period), Some(raw.words(length)?));
        Some(Self { instruction: None, pid, tid, period, call_chain, user_state: None, ..self })
    }

    /// Names the later record that holds the user's part of the call chain.
    pub fn cookie(&self) -> Option<u64> {
        let chain = self.call_chain?;
        let mut end = chain.at((chain.rest.len() as u64).checked_sub(16)?)?;
        if end.u64()? == DEFERRED_CONTEXT { end.u64() } else { None }
    }
}

fn counters(body: &mut Bytes, format: u64) -> Option<Vec<(u64, u64)>> {
    let [enabled, running, has_id, is_group, lost] = [0, 1, 2, 3, 4].map(|bit| format >> bit & 1);
    let first = body.u64()?;
    body.words(enabled + running)?;
    let mut counters = Vec::new();
    for _ in 0..if is_group == 1 { first } else { 1 } {
        let value = if is_group == 1 { body.u64()? } else { first };
        counters.extend(body.words(has_id)?.u64().map(|id| (id, value)));
        body.words(lost)?;
    }
    Some(counters)
}
