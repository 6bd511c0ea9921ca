//! The habits of Bun, which writes JavaScriptCore's samples as a `.cpuprofile`.

use rustc_hash::FxHashMap;

use super::nodes::{CallFrame, Node, NodeId};
use super::samples::CpuProfile;
use crate::read::json::{Number, Scalar};
use crate::read::labels::engine_role;

/// A sample that lasts more than so many intervals was followed by a pause.
const LONGEST_SAMPLE: f64 = 5.0;
/// In microseconds since 1970, the year 2001. V8's clock starts with the machine.
const CALENDAR_TIMES: f64 = 1e15;

/// Bun counts from 1970 and calls a file's top level `(module)`. It has none of V8's own nodes.
pub fn wrote(raw: &CpuProfile) -> bool {
    let frames = || raw.nodes.iter().map(|node| &node.call_frame);
    let is_module = |frame: &CallFrame| frame.function_name.text() == Some("(module)");
    // JavaScriptCore's `(program)` is the top level of a script, and has a place.
    let is_v8s = |frame: &CallFrame| {
        frame.function_name.text().and_then(engine_role).is_some()
            && frame.line_number.small().is_none()
    };
    (raw.start_time.0 > CALENDAR_TIMES || frames().any(is_module)) && !frames().any(is_v8s)
}

/// Bun takes no samples while no script runs. As V8 would, this adds an idle one for each pause,
/// which would otherwise go to the sample before it.
pub fn mark_pauses(raw: &mut CpuProfile) {
    let deltas = raw.time_deltas.iter().skip(1).map(|delta| delta.0);
    let mut deltas = Vec::from_iter(deltas.filter(|&delta| delta > 0.0));
    if deltas.is_empty() || raw.time_deltas.len() != raw.samples.len() {
        return;
    }
    // A server can pause after most of its samples, so the median may be a pause.
    deltas.sort_by(f64::total_cmp);
    let longest = deltas[deltas.len() / 10] * LONGEST_SAMPLE;
    let interval = deltas[deltas.partition_point(|&delta| delta <= longest) / 2];
    let ids = raw.nodes.iter().map(|node| node.id).chain(raw.samples.iter().copied());
    let idle = NodeId(ids.map(|id| id.0).max().unwrap_or(0).saturating_add(1));
    let (mut rows, mut now) = (Vec::new(), raw.start_time.0);
    for (&node, &Number(delta)) in raw.samples.iter().zip(&raw.time_deltas) {
        match delta > longest && !rows.is_empty() {
            true => rows.extend([(idle, Number(interval)), (node, Number(delta - interval))]),
            false => rows.push((node, Number(delta))),
        }
        now += delta;
    }
    if raw.end_time.0 - now > longest {
        rows.push((idle, Number(interval)));
    }
    (raw.samples, raw.time_deltas) = rows.into_iter().unzip();
    let mut call_frame = CallFrame::default();
    call_frame.function_name = Scalar::Text("(idle)".to_owned());
    raw.nodes.push(Node { id: idle, call_frame, ..Node::default() });
}

/// JavaScriptCore makes two functions of an async one: the first calls the second, which has the same
/// name and starts at the brace of the body. After an `await`, the second runs alone.
pub fn join_async_functions(nodes: &mut [Node]) {
    /// The most columns that a list of parameters is taken to fill.
    const PARAMETERS: u32 = 200;
    let place = |node: &Node| {
        let CallFrame { function_name, url, line_number, column_number, .. } = &node.call_frame;
        let name =
            function_name.text().filter(|name| !name.is_empty() && !name.starts_with('('))?;
        Some(((name.to_owned(), url.to_string(), line_number.small()?), column_number.small()?))
    };
    let rows = FxHashMap::from_iter(nodes.iter().enumerate().map(|(row, node)| (node.id, row)));
    let (mut starts, mut bodies) = (FxHashMap::default(), Vec::new());
    for node in nodes.iter() {
        let Some((function, start)) = place(node) else { continue };
        for &row in node.children.iter().flatten().filter_map(|child| rows.get(child)) {
            let is_body = |(name, column): &(_, u32)| {
                *name == function && (1..=PARAMETERS).contains(&column.saturating_sub(start))
            };
            if let Some(body) = place(&nodes[row]).filter(is_body) {
                starts.insert(body, start);
                bodies.push(row);
            }
        }
    }
    bodies.into_iter().for_each(|row| nodes[row].continues_caller = true);
    for node in nodes {
        if let Some(&start) = place(node).and_then(|place| starts.get(&place)) {
            node.call_frame.column_number = Number(start.into());
        }
    }
}
