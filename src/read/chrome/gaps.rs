//! Counts the references to nodes that a file lacks.

use std::fmt::Display;

use crate::profile::{Diagnostic, Phrase, Value, phrase};
use crate::read::fault::Result;
use crate::read::skipped::Skipped;

pub struct Gaps {
    /// Says which profile of a trace is being read: ` of profile 0x1`.
    pub within: Phrase,
    pub samples_read: usize,
    pub nodes_read: usize,
    samples: Skipped,
    nodes: Skipped,
}

impl Gaps {
    pub fn new() -> Self {
        let (samples, nodes) = (Skipped::new("sample"), Skipped::new("node"));
        Self { within: "".into(), samples_read: 0, nodes_read: 0, samples, nodes }
    }

    pub fn skip_sample(&mut self, row: usize, node: impl Display) {
        self.samples.add(|| {
            let node = Value::name(node.to_string());
            phrase!(
                "sample {}{} is in node {}, which is missing",
                row + 1,
                self.within.clone(),
                node
            )
        });
    }

    /// `relation` is what the missing node is to the `known` one.
    pub fn skip_node(
        &mut self,
        missing: impl Display,
        relation: &'static str,
        known: impl Display,
    ) {
        self.nodes.add(|| {
            let [missing, known] = [missing.to_string(), known.to_string()].map(Value::Name);
            phrase!(
                "node {}{} ({} of node {}) is missing",
                missing,
                self.within.clone(),
                relation,
                known
            )
        });
    }

    pub fn finish(self) -> Result<impl Iterator<Item = Diagnostic>> {
        let samples = self.samples.finish(self.samples_read)?;
        // A count of nodes says nothing about weight.
        let nodes = self.nodes.finish(self.nodes_read)?.map(|it| Diagnostic { share: None, ..it });
        Ok(samples.into_iter().chain(nodes))
    }
}
