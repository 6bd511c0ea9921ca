//! The `.heapprofile` of `node --heap-prof` and of DevTools' allocation sampling: a tree of calls,
//! each with the bytes that it allocated itself.

use super::gaps::Gaps;
use super::head_tree;
use super::nodes::CallTree;
use crate::profile::{Counting, Metric, Recording, Samples, Thread, Unit};
use crate::read::allowance::Allowance;
use crate::read::fault::{Result, bail};
use crate::read::json::{Outline, Scanner};
use crate::read::{Job, limits};

/// A CPU profile with a `head` has times, and is recognised first.
pub fn recognises(outline: &Outline) -> bool {
    outline.has("head")
}

pub fn read(job: Job, _: Outline) -> Result<Recording> {
    let (mut nodes, mut sampled) = (Vec::new(), 0.0);
    let allowance = Allowance::for_rows(job.input.size);
    Scanner::new(job.input.text()?).members(|scanner, key| {
        let read = match key {
            "head" => head_tree::add_node(scanner, &mut nodes, allowance).map(drop),
            // The nodes have the sums of the samples, which older files lack.
            "samples" if scanner.peek()? == Some(b'[') => scanner.elements(|scanner| {
                sampled += 1.0;
                scanner.skip()
            }),
            _ => scanner.skip(),
        };
        read.map_err(|fault| fault.within(key))
    })?;
    if nodes.iter().all(|node| node.self_size.get().is_none()) {
        bail!("its `head` has neither the sizes of a heap profile nor the times of a CPU profile");
    }
    let mut gaps = Gaps::new();
    let tree = CallTree::new(&nodes, &mut gaps, job.profile)?;
    let (mut samples, mut weight) = (Samples::default(), 0.0);
    for (row, node) in nodes.iter().enumerate() {
        let bytes = limits::checked_weight(node.self_size.get().unwrap_or(0.0))?;
        if bytes != 0.0 {
            samples.push(tree.stack(row, None, None, job.profile), None, bytes);
            weight += bytes.abs();
        }
    }
    job.profile.threads.push(Thread {
        name: "JavaScript".to_owned(),
        samples,
        ..Thread::default()
    });
    let note = "The bytes are V8's estimate from a sample of allocations. Unless the recorder was told \
                otherwise, they are only those that were still in use when it stopped.";
    Ok(Recording {
        format: "V8 heap profile".to_owned(),
        product_is_engine: true,
        metric: Metric {
            unit: Unit::bytes(),
            counting: if sampled > 0.0 {
                Counting::Sums { samples: sampled, weight }
            } else {
                Counting::Unknown
            },
            timeless: Some("a heap profile records no times".to_owned()),
            ..Metric::default()
        },
        notes: vec![note.into()],
        diagnostics: gaps.finish()?.collect(),
        ..Recording::default()
    })
}
