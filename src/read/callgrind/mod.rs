//! The format of Callgrind and Cachegrind, which Xdebug and others write too: costs by function,
//! line and instruction.
//!
//! A call's record has its cost as a sum, which does not say on which of the callee's lines it fell.
//! So calls make no stacks. Callers come from the chains that `--separate-callers` puts into names.

mod chains;
mod events;
mod frames;
mod parse;

use self::chains::Chains;
use self::frames::Frames;
use self::parse::Costs;
use super::allowance::Allowance;
use super::fault::{Result, bail};
use super::lines::head_lines;
use super::{Job, limits, metrics};
use crate::profile::{
    Diagnostic, DiagnosticKind, Id, MetricId, NOTABLE_SHARE_OF_STACKS, Recording, Thread, Value,
    phrase,
};

/// The signature is optional. Without it, the header must name the events and hold nothing else.
pub fn recognises(head: &[u8]) -> bool {
    let is_rule = |line: &[u8]| line.starts_with(b"====");
    let mut header = head_lines(head).take_while(|it| parse::header(it).is_some() || is_rule(it));
    head.starts_with(b"# callgrind format") || header.any(|line| line.starts_with(b"events:"))
}

pub fn read(job: Job) -> Result<Recording> {
    let Job { input, profile, finder, .. } = job;
    let mut allowance = Allowance::new(input.size, profile);
    let (costs, mut diagnostics) = parse::parse(input, allowance)?;
    if costs.own.is_empty() {
        bail!("this file is in Callgrind's format, but it has no costs");
    }
    let mut frames = Frames::new(&costs, finder, profile, &mut diagnostics);
    let mut chains = Chains::new(&costs, allowance)?;
    let (all, factors): (Vec<_>, Vec<_>) = costs.events.iter().map(|it| events::metric(it)).unzip();
    let mut threads = Vec::from_iter(costs.threads.iter().map(|(pid, tid)| Thread {
        name: if tid.is_empty() { "All threads".to_owned() } else { format!("Thread {tid}") },
        pid: pid.clone(),
        tid: tid.clone(),
        ..Thread::default()
    }));
    let mut stacks = Vec::with_capacity(costs.places.len());
    for &(_, place) in &costs.places {
        let callers = chains.callers(place.context, &mut frames, profile);
        let frame = frames.at(place, profile);
        stacks.push(profile.stacks.child(callers, frame));
        allowance.spend(1, profile)?;
    }
    let main = costs.own.keys().map(|&(_, event)| event).min().unwrap_or(0);
    let (mut total, mut cut) = (0.0, 0.0);
    for (&(row, event), &cost) in &costs.own {
        let (thread, place) = costs.places[row];
        let weight = limits::checked_weight(cost * factors[event])?;
        threads[thread].samples_mut(MetricId::new(event)).push(Some(stacks[row]), None, weight);
        if event == main {
            total += cost.abs();
            cut += if chains.is_cut(place.context) { cost.abs() } else { 0.0 };
        }
    }
    diagnostics.extend(warning_of_callers(&costs, chains.longest, cut / total));
    let mut recording = Recording {
        format: "Callgrind".to_owned(),
        product: costs.command.clone(),
        merges_threads: costs.threads.iter().all(|(_, tid)| tid.is_empty()),
        has_inlined_lines: costs.is_from_valgrind(),
        is_unwound: true,
        diagnostics,
        ..Recording::default()
    };
    metrics::declare(all, main, &mut threads, &mut recording);
    threads.into_iter().for_each(|thread| _ = profile.threads.push(thread));
    Ok(recording)
}

/// `longest` counts the functions of the longest chain, and `cut` is the share that lacks callers.
fn warning_of_callers(costs: &Costs, longest: usize, cut: f64) -> Option<Diagnostic> {
    if longest <= 1 {
        let problem =
            "This file has no call stacks, so each total is just the function's own cost.";
        let warning = Diagnostic::new(DiagnosticKind::Stacks, problem).with_share(1.0);
        let remedy = "Record them with `valgrind --tool=callgrind --separate-callers=100`.";
        return Some(if costs.is_from_valgrind() { warning.with_remedy(remedy) } else { warning });
    }
    (cut > NOTABLE_SHARE_OF_STACKS).then(|| {
        let problem = phrase!(
            "Callgrind kept at most {}, which cuts the stacks of {} of the cost short, so outer \
             functions have too little total weight.",
            Value::Counted(longest - 1, "caller"),
            Value::Share(cut)
        );
        let warning = Diagnostic::new(DiagnosticKind::Stacks, problem).with_share(cut);
        warning.with_remedy("Raise --separate-callers.")
    })
}
