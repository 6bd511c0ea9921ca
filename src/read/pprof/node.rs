//! The habits of the two packages that write pprof for Node: `pprof` and `@datadog/pprof`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::messages::Tables;
use crate::read::fault::Result;

/// Whether a location's line is that of its function's definition. Functions of one name in one file
/// then share a row of the table, and only that line tells them apart.
///
/// With the option `lineNumbers` it is the executing line. The file does not say so, but shows it.
pub fn has_lines_of_definitions(tables: &Tables, sample_types: &[&str]) -> Result<bool> {
    let has_bare_tables = tables.mappings.is_empty()
        && tables.locations.iter().all(|it| it.address == 0 && it.lines.len() <= 1)
        && tables.functions.iter().all(|it| it.start_line == 0);
    let is_heap = sample_types == ["objects", "space"];
    if !has_bare_tables || !(is_heap || sample_types.starts_with(&["sample", "wall"])) {
        return Ok(false);
    }
    let mut lines = FxHashMap::<_, FxHashSet<_>>::default();
    for line in tables.locations.iter().flat_map(|location| &location.lines) {
        lines.entry(line.function).or_default().insert(line.line);
    }
    let (mut has_scripts, mut starts_at_top, mut starts_further_down) = (false, false, false);
    for function in &tables.functions {
        let (name, file) = (tables.string(function.name)?, tables.string(function.file)?);
        has_scripts |= is_script(&file);
        starts_at_top |= name == "(anonymous:L#1:C#1)";
        starts_further_down |= file == "node:internal/main/run_main_module"
            && lines.get(&function.id).is_some_and(|lines| !lines.contains(&1));
    }
    // Namesakes are rare, whereas most functions that run at all run several lines.
    let with_several = lines.values().filter(|lines| lines.len() > 1).count();
    let has_executing_lines =
        starts_further_down || (with_several > 2 && with_several * 5 > lines.len());
    Ok(has_scripts && (is_heap || starts_at_top || !has_executing_lines))
}

fn is_script(file: &str) -> bool {
    let endings = [".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"];
    file.starts_with("node:") || endings.iter().any(|ending| file.ends_with(ending))
}
