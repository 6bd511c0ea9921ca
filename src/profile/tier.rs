//! The JIT tiers of JavaScript engines and the JVM.

use super::{StringId, Strings};

/// The tier that a frame's code ran in, from slowest to fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tier {
    Interpreter,
    BaselineInterpreter,
    Baseline,
    WasmBaseline,
    C1,
    Maglev,
    Dfg,
    Ion,
    Turbofan,
    Ftl,
    WasmOptimized,
    /// By C1 or by C2: the JDK's own recorder does not tell which.
    Compiled,
    C2,
    /// A tier that this program does not know, under the engine's name for it.
    Other(StringId),
}

/// What tiers of different engines have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TierLevel {
    Interpreted,
    Baseline,
    Optimised,
}

impl Tier {
    /// The name in the summary JSON and on pages.
    pub fn name(self, strings: &Strings) -> &str {
        match self {
            Self::Interpreter => "interpreter",
            Self::BaselineInterpreter => "baseline-interpreter",
            Self::Baseline => "baseline",
            Self::WasmBaseline => "wasm-baseline",
            Self::Maglev => "maglev",
            Self::Dfg => "dfg",
            Self::Ion => "ion",
            Self::Turbofan => "turbofan",
            Self::Ftl => "ftl",
            Self::WasmOptimized => "wasm-optimized",
            Self::C1 => "c1",
            Self::C2 => "c2",
            Self::Compiled => "compiled",
            Self::Other(name) => &strings[name],
        }
    }

    pub fn level(self) -> Option<TierLevel> {
        match self {
            Self::Interpreter | Self::BaselineInterpreter => Some(TierLevel::Interpreted),
            Self::Baseline | Self::WasmBaseline | Self::C1 => Some(TierLevel::Baseline),
            Self::Other(_) => None,
            _ => Some(TierLevel::Optimised),
        }
    }
}
