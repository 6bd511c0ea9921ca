//! Turns a frame's category, subcategory and `implementation` into a category and a tier.

use super::meta::Meta;
use crate::profile::{CategoryId, CategoryRole, Frame, Profile, Strings, Tier};
use crate::read::column::Column;
use crate::read::fault::Result;

pub struct Categories {
    /// For each category, the meaning of each subcategory. Empty where categories are bit values.
    meanings: Vec<Vec<(CategoryId, Option<Tier>)>>,
    /// Whether a JavaScript frame that names no tier ran in the interpreter.
    interpreter_by_default: bool,
}

/// The columns of a frame table that classify a frame.
#[derive(Clone, Copy)]
pub struct CategoryColumns<'a> {
    pub category: Column<'a>,
    pub subcategory: Column<'a>,
}

impl Categories {
    pub fn new(meta: &Meta, has_implementation: bool, profile: &mut Profile) -> Self {
        let categories = meta.categories.as_deref().unwrap_or_default();
        let meanings = categories.iter().map(|category| {
            let details = category.subcategories.iter().map(|detail| &**detail);
            let details = details.chain(category.subcategories.is_empty().then_some("Other"));
            details.map(|detail| meaning(&category.name, detail, profile)).collect()
        });
        let meanings = meanings.collect();
        // The Firefox Profiler's upgrade to version 54 gives a subcategory to JIT frames only.
        let was_upgraded = categories.iter().any(|category| {
            let has = |start| category.subcategories.iter().any(|detail| detail.starts_with(start));
            has("JIT (") && !has("Interpreter")
        });
        // Other languages' profilers write the column too, but have no category for JavaScript.
        let runs_javascript =
            categories.is_empty() || categories.iter().any(|it| &*it.name == "JavaScript");
        let from_firefox = meta.does_not_use_frame_implementation.0 != 1.0
            && meta.imported_from.text().is_none()
            && runs_javascript;
        Self {
            meanings,
            interpreter_by_default: was_upgraded || (has_implementation && from_firefox),
        }
    }

    /// The category and the tier that a row stands for, if it has a category.
    pub fn look_up(
        &self,
        columns: CategoryColumns,
        row: usize,
        profile: &mut Profile,
    ) -> Result<Option<(CategoryId, Option<Tier>)>> {
        if self.meanings.is_empty() {
            let name = columns.category.cell(row).small().map(name_of_bit);
            return Ok(name.map(|name| meaning(name, "Other", profile)));
        }
        let category = columns.category.optional_index(row, self.meanings.len())?;
        Ok(category.map(|category| {
            let details = &self.meanings[category];
            let detail = columns.subcategory.cell(row).small().unwrap_or(0);
            *details.get(detail as usize).unwrap_or(&details[0])
        }))
    }

    /// Sets the frame's category and tier.
    pub fn classify(
        &self,
        frame: &mut Frame,
        (columns, row): (CategoryColumns, usize),
        implementation: Option<&str>,
        profile: &mut Profile,
    ) -> Result<()> {
        let (category, tier) = self.look_up(columns, row, profile)?.unzip();
        let interpreted = self.interpreter_by_default && profile.is_javascript(frame.function);
        frame.category = category;
        frame.tier = (implementation.map(|name| firefox_tier(name, &mut profile.strings)))
            .or(tier.flatten())
            .or(interpreted.then_some(Tier::Interpreter));
        Ok(())
    }
}

fn name_of_bit(bit: u32) -> &'static str {
    match bit {
        32 => "Layout",
        64 => "JavaScript",
        128 | 256 => "GC / CC",
        512 => "Network",
        1024 => "Graphics",
        _ => "Other",
    }
}

fn meaning(category: &str, detail: &str, profile: &mut Profile) -> (CategoryId, Option<Tier>) {
    let (name, role) = match (category, detail) {
        ("Idle", _) => ("Idle", CategoryRole::Idle),
        ("GC / CC", _) => ("Garbage collection", CategoryRole::GarbageCollection),
        ("JavaScript", "Parsing") => ("Parsing", CategoryRole::Parsing),
        ("JavaScript", "Builtin API") => ("Builtin", CategoryRole::Other),
        ("JavaScript", _) if detail.starts_with("JIT Compile") => {
            ("Compilation", CategoryRole::Compilation)
        }
        _ => (category, CategoryRole::Other),
    };
    let tier = match category {
        "JavaScript" => subcategory_tier(detail, &mut profile.strings),
        _ => samply_tier(category),
    };
    (profile.add_category(name, role), tier)
}

fn subcategory_tier(detail: &str, strings: &mut Strings) -> Option<Tier> {
    match detail {
        "Interpreter" => Some(Tier::Interpreter),
        "Wasm (baseline)" => Some(Tier::WasmBaseline),
        "Wasm (ion)" => Some(Tier::WasmOptimized),
        "Wasm (other)" => Some(Tier::Other(strings.intern("wasm-other"))),
        _ => Some(firefox_tier(detail.strip_prefix("JIT (")?.strip_suffix(')')?, strings)),
    }
}

fn firefox_tier(name: &str, strings: &mut Strings) -> Tier {
    match name {
        "interpreter" => Tier::Interpreter,
        "blinterp" | "baseline-interpreter" => Tier::BaselineInterpreter,
        "baseline" => Tier::Baseline,
        "ion" => Tier::Ion,
        other => Tier::Other(strings.intern(other)),
    }
}

/// samply has a category for each tier.
fn samply_tier(category: &str) -> Option<Tier> {
    Some(match category {
        "Interpreter" | "LLInt" => Tier::Interpreter,
        "BaselineInterpreter" => Tier::BaselineInterpreter,
        "Baseline" | "BaselineIC" => Tier::Baseline,
        "Ion" | "IonIC" => Tier::Ion,
        "DFG" => Tier::Dfg,
        "FTL" => Tier::Ftl,
        "Liftoff (wasm)" | "BBQ" => Tier::WasmBaseline,
        "Turbofan (wasm)" | "OMG" | "Wasm" => Tier::WasmOptimized,
        _ if category.starts_with("Maglev") => Tier::Maglev,
        _ if category.starts_with("Turbofan") => Tier::Turbofan,
        _ => return None,
    })
}
