//! Deno runs TypeScript as the JavaScript that it emits for it, in which lines have moved. It maps
//! the places of functions back, but not the hits of lines, and keeps the map to itself.

use std::collections::BTreeMap;

use super::nodes::Node;
use crate::profile::{Diagnostic, DiagnosticKind, Value, phrase};

const COMPILED: [&str; 5] = [".ts", ".tsx", ".mts", ".cts", ".jsx"];
/// How the URLs of Deno's own scripts start.
const OWN_SCRIPTS: &str = "ext:";

/// Takes the hits of lines from the scripts in which they point at other code.
pub fn drop_unmapped_lines(nodes: &mut [Node]) -> Option<Diagnostic> {
    let url = |node: &Node| node.call_frame.url.text().unwrap_or_default().to_owned();
    let is_deno = nodes.iter().any(|node| url(node).starts_with(OWN_SCRIPTS));
    // For each script, the hits above their function's first line less the others.
    let mut misplaced = BTreeMap::<String, f64>::new();
    for node in nodes.iter().filter(|node| COMPILED.iter().any(|end| url(node).ends_with(end))) {
        for ticks in node.position_ticks.iter().flatten() {
            let is_above = ticks.line.0 <= node.call_frame.line_number.0;
            *misplaced.entry(url(node)).or_default() +=
                if is_above { ticks.count() } else { -ticks.count() };
        }
    }
    // A short run can have none of Deno's own frames. In Node, types leave the lines where they are.
    let is_node = nodes.iter().any(|node| url(node).starts_with("node:internal/"));
    misplaced.retain(|_, &mut excess| is_deno || (excess > 0.0 && !is_node));
    for node in nodes.iter_mut().filter(|node| misplaced.contains_key(&url(node))) {
        node.position_ticks = None;
    }
    let scripts = Vec::from_iter(misplaced.keys().filter(|url| !url.starts_with(OWN_SCRIPTS)));
    (!scripts.is_empty()).then(|| {
        let problem = phrase!(
            "The hits in {} are on lines of the JavaScript that was emitted for it, so its functions \
             have weights but their lines have none.",
            Value::list(scripts.into_iter().map(Value::path), 3)
        );
        let remedy = "For lines, profile compiled JavaScript that has a source map.";
        Diagnostic::new(DiagnosticKind::SourceMap, problem).with_remedy(remedy)
    })
}
