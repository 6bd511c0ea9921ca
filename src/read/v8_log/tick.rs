//! A sample, as the log writes it.

use super::fields::{Fields, Parsed, parse_address};
use crate::profile::Time;

pub struct Tick {
    pub time: Time,
    pub pc: u64,
    pub is_in_callback: bool,
    /// The word on top of the stack, or the callback.
    pub top: u64,
    pub state: i64,
    /// Return addresses, innermost first.
    pub callers: Vec<u64>,
}

impl Tick {
    /// `tick,pc,time,is in callback,top of stack or callback,state,return addresses…`
    pub fn parse(fields: &Fields) -> Parsed<Self> {
        let (pc, time) = (fields.address(1)?, fields.time(2)?);
        let (top, state) = (fields.address(4)?, fields.number(5)?);
        let (mut callers, mut previous) = (Vec::new(), pc);
        for (index, &field) in fields.all.iter().enumerate().skip(6) {
            let offset =
                |digits| u64::from_str_radix(str::trim_start_matches(digits, "0x"), 16).ok();
            let address = match field.split_at_checked(1) {
                _ if field == "overflow" => continue,
                Some(("+", digits)) => offset(digits).map(|offset| previous.wrapping_add(offset)),
                Some(("-", digits)) => offset(digits).map(|offset| previous.wrapping_sub(offset)),
                _ => parse_address(field),
            };
            previous = address.ok_or_else(|| fields.fault(index, "an address"))?;
            callers.push(previous);
        }
        Ok(Self { time, pc, is_in_callback: fields.raw(3) == "1", top, state, callers })
    }
}
