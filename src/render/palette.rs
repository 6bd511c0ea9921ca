//! The colours of tiers and categories, the same in charts, bars and legends.
//!
//! Neighbouring tiers differ in lightness as well as in hue, for colour-blind readers.

use crate::profile::{CategoryRole, Tier};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Colour {
    /// The CSS class that sets it as `--colour`.
    pub class: &'static str,
    pub rgb: u32,
}

const fn colour(class: &'static str, rgb: u32) -> Colour {
    Colour { class, rgb }
}

const INTERPRETER: Colour = colour("t-int", 0xc22f22);
const BASELINE_INTERPRETER: Colour = colour("t-bli", 0xf59f85);
const BASELINE: Colour = colour("t-base", 0x2c62d6);
const WASM_BASELINE: Colour = colour("t-wbase", 0x8fb8f5);
const MIDDLE_TIER: Colour = colour("t-mid", 0xa9e3b8);
const TOP_TIER: Colour = colour("t-top", 0x2fb489);
const WASM_OPTIMISED: Colour = colour("t-wtop", 0x0f7355);
const OTHER_TIER: Colour = colour("t-other", 0xc77fb0);
const PARSING: Colour = colour("c-parse", 0xe8d44d);
const COMPILATION: Colour = colour("c-compile", 0x8a4fbf);
const COLLECTION: Colour = colour("c-gc", 0xe58b12);
const IDLE: Colour = colour("c-idle", 0xd9dde3);
pub const UNCLASSIFIED: Colour = colour("c-none", 0xb4b9c2);
/// For native code and ordinary categories.
pub const PLAIN: [Colour; 5] = [
    colour("c-0", 0x66789c),
    colour("c-1", 0xdcbc85),
    colour("c-2", 0x7fc0cf),
    colour("c-3", 0x9c6f8f),
    colour("c-4", 0xbdb2e3),
];

pub fn all() -> impl Iterator<Item = Colour> {
    let tiers = [
        INTERPRETER,
        BASELINE_INTERPRETER,
        BASELINE,
        WASM_BASELINE,
        MIDDLE_TIER,
        TOP_TIER,
        WASM_OPTIMISED,
        OTHER_TIER,
    ];
    tiers.into_iter().chain([PARSING, COMPILATION, COLLECTION, IDLE, UNCLASSIFIED]).chain(PLAIN)
}

pub fn of_tier(tier: Tier) -> Colour {
    match tier {
        Tier::Interpreter => INTERPRETER,
        Tier::BaselineInterpreter => BASELINE_INTERPRETER,
        Tier::Baseline | Tier::C1 | Tier::Tier0 => BASELINE,
        Tier::WasmBaseline | Tier::ReadyToRun => WASM_BASELINE,
        Tier::Maglev | Tier::Dfg | Tier::OsrTier1 => MIDDLE_TIER,
        Tier::Ion | Tier::Turbofan | Tier::Ftl | Tier::Compiled | Tier::C2 | Tier::Tier1 => {
            TOP_TIER
        }
        Tier::WasmOptimized | Tier::InstrumentedTier1 => WASM_OPTIMISED,
        Tier::Other(_) => OTHER_TIER,
    }
}

pub fn of_role(role: CategoryRole) -> Option<Colour> {
    match role {
        CategoryRole::Parsing => Some(PARSING),
        CategoryRole::Compilation => Some(COMPILATION),
        CategoryRole::GarbageCollection => Some(COLLECTION),
        CategoryRole::Idle => Some(IDLE),
        CategoryRole::Other => None,
    }
}

impl std::fmt::Display for Colour {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "#{:06x}", self.rgb)
    }
}
