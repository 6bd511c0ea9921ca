//! The older `.cpuprofile`, which `v8-profiler-next` still writes: nested nodes under `head`, whose
//! lines and columns count from 1, with `startTime` and `endTime` in seconds.

use serde::de::DeserializeOwned;

use super::nodes::{CallFrame, Node, NodeId};
use super::samples::CpuProfile;
use crate::read::allowance::Allowance;
use crate::read::fault::Result;
use crate::read::input::Input;
use crate::read::json::{self, Number, Scanner};

pub fn read(input: &Input) -> Result<CpuProfile> {
    let (mut raw, allowance) = (CpuProfile::default(), Allowance::for_rows(input.size));
    Scanner::new(input.text()?).members(|scanner, key| {
        let read = match key {
            "head" => add_node(scanner, &mut raw.nodes, allowance).map(drop),
            "samples" => set(&mut raw.samples, scanner),
            "timestamps" => set(&mut raw.timestamps, scanner),
            "startTime" => set(&mut raw.start_time, scanner),
            "endTime" => set(&mut raw.end_time, scanner),
            _ => scanner.skip(),
        };
        read.map_err(|fault| fault.within(key))
    })?;
    // The oldest profiles have samples but no clock, and then the hit counts say as much.
    let Some(last) = raw.timestamps.last() else {
        return Ok(CpuProfile { nodes: raw.nodes, ..CpuProfile::default() });
    };
    // Some converters write microseconds throughout.
    if raw.start_time.0 * 1e6 <= last.0 + 1.0 {
        for time in [&mut raw.start_time, &mut raw.end_time] {
            time.0 = (time.0 * 1e6).round();
        }
    }
    Ok(raw)
}

/// Adds a node after its children. serde_json stops at 128 levels, which are only 64 frames; this
/// recursion is bounded by the limit on nesting, which the outline has checked.
pub fn add_node(
    scanner: &mut Scanner,
    nodes: &mut Vec<Node>,
    allowance: Allowance,
) -> Result<NodeId> {
    let (mut id, mut frame, mut children) = (None, CallFrame::default(), Vec::new());
    let (mut hit_count, mut position_ticks, mut self_size) = Default::default();
    scanner.members(|scanner, key| match key {
        "children" if scanner.peek()? == Some(b'[') => scanner.elements(|scanner| {
            children.push(add_node(scanner, nodes, allowance)?);
            Ok(())
        }),
        "id" => set(&mut id, scanner),
        "callFrame" => set(&mut frame, scanner),
        "functionName" => set(&mut frame.function_name, scanner),
        "url" => set(&mut frame.url, scanner),
        "lineNumber" => set_from_one(&mut frame.line_number, scanner),
        "columnNumber" => set_from_one(&mut frame.column_number, scanner),
        "hitCount" => set(&mut hit_count, scanner),
        "selfSize" => set(&mut self_size, scanner),
        "positionTicks" | "lineTicks" => set(&mut position_ticks, scanner),
        _ => scanner.skip(),
    })?;
    // Without samples, nodes need no ids. Recorded ones are never negative.
    let id = id.unwrap_or(NodeId(-1 - nodes.len() as i64));
    let children = Some(children);
    nodes.push(Node {
        id,
        call_frame: frame,
        children,
        hit_count,
        position_ticks,
        self_size,
        ..Node::default()
    });
    allowance.check_rows(nodes.len())?;
    Ok(id)
}

fn set<T: DeserializeOwned>(field: &mut T, scanner: &mut Scanner) -> Result<()> {
    *field = json::parse(&scanner.take()?)?;
    Ok(())
}

fn set_from_one(field: &mut Number, scanner: &mut Scanner) -> Result<()> {
    set(field, scanner)?;
    field.0 -= 1.0;
    Ok(())
}
