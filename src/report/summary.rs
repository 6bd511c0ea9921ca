//! A report's figures in the form of a summary.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::evidence::evidence;
use super::listing::FunctionListing;
use super::model::Report;
use crate::analysis::{Detail, Edge, FunctionRow, NodeKind, Scope, TierWeights};
use crate::profile::{Diagnostic, Position};
use crate::summary::{self, Summary};

impl Report<'_> {
    /// Without `page` and `comparison`, which later stages know.
    pub fn summary(&self) -> Summary {
        let analysis = self.analysis;
        let tree = self.trees.flame.iter().map(|node| summary::TreeNode {
            depth: node.depth,
            function: if let NodeKind::Function(id) = node.kind { analysis.rows[id] } else { None },
            total: node.cost.total,
        });
        let mut summary = Summary {
            schema: summary::SCHEMA,
            unit: analysis.unit.name.clone(),
            total: analysis.total,
            sample_count: Some(analysis.least_sample_count()),
            functions: analysis.functions.par_iter().map(|row| self.function(row)).collect(),
            symbols: self.symbols(),
            tree: analysis.breakdown.has_callers.then(|| tree.collect()),
            ..Summary::default()
        };
        self.add_dimensions(&mut summary);
        self.add_diagnostics(&mut summary, &self.diagnostics);
        summary
    }

    pub fn add_diagnostics(&self, summary: &mut Summary, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            let Diagnostic { kind, share, subjects, .. } = diagnostic.clone();
            let text = self.words(&diagnostic.sentences());
            summary.warnings.push(text.clone());
            summary.diagnostics.push(summary::Diagnostic { kind, subjects, share, text });
        }
    }

    fn symbols(&self) -> Vec<summary::Symbol> {
        let profile = self.profile;
        let symbols = self.listings.assembly.symbols.iter().map(|(&id, instructions)| {
            let symbol = profile.symbols[id];
            let instructions = instructions.iter().map(|instruction| summary::Instruction {
                address: instruction.address.0,
                text: instruction.text.clone(),
                metrics: Default::default(),
                own: instruction.cost.own,
                total: instruction.cost.total,
            });
            summary::Symbol {
                name: profile.strings[symbol.name].to_owned(),
                library: profile.libraries[symbol.library].name.clone(),
                address: symbol.address.0,
                instructions: instructions.collect(),
            }
        });
        let mut symbols = Vec::from_iter(symbols);
        symbols.sort_by(|a, b| (&a.library, a.address).cmp(&(&b.library, b.address)));
        symbols
    }

    fn path(&self, position: Position) -> Option<String> {
        position.source.map(|source| self.profile.source_path(source).to_owned())
    }

    fn tiers(&self, scope: Scope, tiers: &TierWeights) -> (String, BTreeMap<String, f64>) {
        let strings = &self.profile.strings;
        let named = tiers.iter().map(|(tier, &weight)| (tier.name(strings).to_owned(), weight));
        (scope.name().to_owned(), named.collect())
    }

    fn function(&self, row: &FunctionRow) -> summary::Function {
        let (profile, function) = (self.profile, self.profile.functions[row.id]);
        let place = self.details.place(row.id);
        let page = place.map(|place| (&self.details.all[place], &self.listings.functions[place]));
        let detail = page.map_or_else(
            || summary::Detail {
                tiers: [self.tiers(Scope::Nearest, &row.tiers)].into(),
                is_partial: true,
                ..Default::default()
            },
            |(detail, listing)| self.detail(detail, listing),
        );
        let mut files = page.into_iter().flat_map(|(_, listing)| &listing.files);
        summary::Function {
            name: profile.strings[function.name].to_owned(),
            file: self.path(function.definition),
            line: function.definition.line,
            column: function.definition.column,
            metrics: Default::default(),
            library: function.library.map(|library| profile.libraries[library].name.clone()),
            generated: function.generated.map(|(name, place)| summary::Generated {
                name: profile.strings[name].to_owned(),
                file: self.path(place),
                line: place.line,
                column: place.column,
            }),
            own: row.cost.own,
            total: row.cost.total,
            sample_weight: (row.sample_weight)
                .map(|mean| summary::SampleWeight { own: mean.own, total: mean.total }),
            page: None,
            detail: summary::Detail {
                verdict: row.verdict.map(|verdict| verdict.kind.name().to_owned()),
                evidence: row.verdict.as_ref().map(evidence),
                ..detail
            },
            source: files
                .find(|it| it.source == function.definition.source)
                .and_then(|it| it.file.clone()),
        }
    }

    fn detail(&self, detail: &Detail, listing: &FunctionListing) -> summary::Detail {
        let is_trusted = listing.files.iter().all(|file| file.doubts.is_empty());
        let text_hash = |position: Position| {
            let listed = listing.files.iter().find(|file| file.source == position.source)?;
            listed.file.as_ref()?.text.line_hash(position.line?)
        };
        let lines = detail.lines.iter().map(|(&position, line)| summary::Line {
            file: self.path(position),
            line: position.line,
            own: line.cost.own,
            total: line.cost.total,
            text_hash: if is_trusted { text_hash(position) } else { None },
            metrics: Default::default(),
            position_not_recorded: (line.assumed != 0.0).then_some(line.assumed),
            columns: (line.columns.iter())
                .map(|(&column, it)| summary::Column { column, own: it.own, total: it.total })
                .collect(),
        });
        let call = |edge: &Edge| {
            Some(summary::Call { function: self.analysis.rows[edge.function]?, total: edge.total })
        };
        let bailouts = detail.deopts.bailouts_by_line(&self.profile.strings).into_iter();
        let bailouts = bailouts.map(|(position, kinds)| summary::Bailouts {
            file: self.path(position),
            line: position.line,
            count: kinds.values().sum(),
            kinds: kinds.into_iter().map(|(kind, count)| (kind.to_owned(), count)).collect(),
        });
        summary::Detail {
            lines: lines.collect(),
            callers: detail.callers.iter().filter_map(call).collect(),
            callees: detail.callees.iter().filter_map(call).collect(),
            tiers: detail.tiers.iter().map(|(scope, tiers)| self.tiers(*scope, tiers)).collect(),
            bailouts: bailouts.collect(),
            invalidations: detail.deopts.invalidations.len(),
            ..Default::default()
        }
    }
}
