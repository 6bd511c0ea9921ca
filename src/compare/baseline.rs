//! The earlier run: made from its analysis, or read from its summary JSON.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::analysis::{Analysis, CallTree, Cost, NodeKind};
use crate::listing::Listings;
use crate::profile::{Position, Profile};

const MOST_WARNINGS: usize = 4;

/// The part of the summary JSON that a comparison needs. Unknown fields are ignored.
#[derive(Deserialize)]
pub struct Baseline {
    #[serde(default)]
    pub warnings: Vec<String>,
    pub unit: String,
    pub total: f64,
    /// How many independent samples the weights rest on.
    pub sample_count: Option<f64>,
    pub functions: Vec<Function>,
    /// The top-down tree in depth-first order, which only a profile has.
    #[serde(skip)]
    pub tree: Option<Vec<TreeNode>>,
}

#[derive(Default, Deserialize)]
pub struct Function {
    pub name: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
    pub library: Option<String>,
    #[serde(rename = "self")]
    pub own: f64,
    pub total: f64,
    #[serde(default)]
    pub sample_weight: SampleWeight,
    pub verdict: Option<String>,
    #[serde(default)]
    pub tiers: BTreeMap<String, BTreeMap<String, f64>>,
    #[serde(default)]
    pub lines: Vec<Line>,
}

/// How heavy a function's samples are; 0 if they are like all others.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct SampleWeight {
    #[serde(rename = "self")]
    pub own: f64,
    pub total: f64,
}

#[derive(Deserialize)]
pub struct Line {
    pub file: Option<String>,
    pub line: Option<u32>,
    pub total: f64,
    pub text_hash: Option<String>,
}

pub struct TreeNode {
    pub depth: usize,
    /// An index into `Baseline::functions`; none for folded siblings.
    pub function: Option<usize>,
    pub total: f64,
}

impl Baseline {
    pub fn from_summary(json: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Head {
            schema: u64,
        }
        let damaged = |error| format!("this summary is damaged: {error}");
        match serde_json::from_str::<Head>(json).map_err(damaged)?.schema {
            1 => serde_json::from_str::<Self>(json).map_err(damaged)?.checked(),
            other => Err(format!("this summary has schema {other}, and only schema 1 is known")),
        }
    }

    /// Those of its warnings that may explain a change: what was missing or refused only then.
    pub fn own_warnings(&self, current: &[String]) -> Vec<String> {
        const PREFIX: &str = "In the baseline: ";
        // A warning's figures and names differ from run to run, but it starts with the same words.
        let gist = |warning: &str| {
            Vec::from_iter(
                warning
                    .split(' ')
                    .take(2)
                    .map(|word| word.replace(|c: char| c.is_ascii_digit(), "")),
            )
        };
        let known: Vec<_> = current.iter().map(|warning| gist(warning)).collect();
        let own = self
            .warnings
            .iter()
            .filter(|warning| !warning.starts_with(PREFIX) && !known.contains(&gist(warning)));
        own.take(MOST_WARNINGS)
            .map(|warning| format!("{PREFIX}{}", crate::text::abridged(warning, 1000)))
            .collect()
    }

    fn checked(self) -> Result<Self, String> {
        let sum: f64 = self.functions.iter().map(|function| function.own).sum();
        if (sum - self.total).abs() > 1e-6 * self.scale().max(1.0) || !sum.is_finite() {
            return Err(format!(
                "this summary is damaged: its functions add up to {sum}, and its total is {}",
                self.total
            ));
        }
        Ok(self)
    }

    pub fn check_comparable(&self, current: &Self) -> Result<(), String> {
        match () {
            _ if self.scale() == 0.0 => Err("the baseline has no samples".to_owned()),
            _ if current.scale() == 0.0 => {
                Err("the profile to compare with it has no samples".to_owned())
            }
            _ if self.unit != current.unit => Err(format!(
                "the baseline is weighed in {}, but the profile in {}",
                self.unit, current.unit
            )),
            _ => Ok(()),
        }
    }

    /// What shares are shares of.
    pub fn scale(&self) -> f64 {
        self.functions.iter().map(|function| function.own.abs()).sum()
    }

    pub fn from_analysis(profile: &Profile, analysis: &Analysis, listings: &Listings) -> Self {
        let path = |position: Position| {
            position.source.map(|source| profile.source_path(source).to_owned())
        };
        let functions = analysis.functions.iter().map(|row| {
            let (function, Cost { own, total }) = (profile.functions[row.id], row.cost);
            let nearest = row
                .tiers
                .iter()
                .map(|(tier, &weight)| (tier.name(&profile.strings).to_owned(), weight));
            Function {
                name: profile.function_name(row.id).to_owned(),
                file: path(function.definition),
                line: function.definition.line,
                column: function.definition.column,
                library: function.library.map(|library| profile.libraries[library].name.clone()),
                own,
                total,
                sample_weight: row
                    .grain
                    .map(|Cost { own, total }| SampleWeight { own, total })
                    .unwrap_or_default(),
                verdict: row.verdict.map(|verdict| verdict.kind.name().to_owned()),
                tiers: [("nearest".to_owned(), nearest.collect())].into(),
                lines: Vec::new(),
            }
        });
        let mut functions: Vec<_> = functions.collect();
        for detail in &analysis.details {
            let lines = detail.lines.iter().map(|(&position, line)| Line {
                file: path(position),
                line: position.line,
                total: line.cost.total,
                text_hash: listings.line_hashes.get(&position).cloned(),
            });
            if let Some(row) = analysis.rows[detail.function] {
                functions[row].lines = lines.collect();
            }
        }
        Self {
            warnings: listings.warnings.clone(),
            unit: profile.recording.unit.name.clone(),
            total: analysis.total,
            sample_count: Some(analysis.least_sample_count()),
            functions,
            tree: analysis.breakdown.has_callers.then(|| tree(analysis, &analysis.flame)),
        }
    }
}

fn tree(analysis: &Analysis, flame: &CallTree) -> Vec<TreeNode> {
    let nodes = flame.iter().map(|node| {
        let function = if let NodeKind::Function(function) = node.kind {
            analysis.rows[function]
        } else {
            None
        };
        TreeNode { depth: node.depth, function, total: node.cost.total }
    });
    nodes.collect()
}
