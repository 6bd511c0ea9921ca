//! Makes one recording of what several files say about themselves.

use super::fault::Result;
use super::metrics;
use crate::profile::{Diagnostic, Recording, StackWalk, Thread};

/// `threads` are those of `all` and those of `next`.
pub fn add(all: &mut Recording, mut next: Recording, threads: [&mut [Thread]; 2]) -> Result<()> {
    let has_samples = |threads: &[Thread]| {
        threads.iter().flat_map(Thread::all_samples).any(|samples| samples.len() > 0)
    };
    let forget_metrics =
        |threads: &mut [Thread]| threads.iter_mut().for_each(|it| it.other_samples.clear());
    // A file without samples may not even know its unit, so it has no say in the metrics.
    let [earlier, later] = threads;
    if !has_samples(later) {
        forget_metrics(later);
    } else if !has_samples(earlier) {
        forget_metrics(earlier);
        std::mem::swap(all, &mut next);
    } else {
        metrics::merge(all, &next, later)?;
    }
    merge_facts(all, next);
    Ok(())
}

/// All but the metrics.
fn merge_facts(all: &mut Recording, next: Recording) {
    if next.format != all.format {
        add_new(&mut all.other_formats, vec![next.format]);
    }
    all.logs_while_running |= next.logs_while_running;
    all.duration = all.duration.zip(next.duration).map(|(so_far, more)| so_far + more);
    all.merges_threads |= next.merges_threads;
    all.frame_filters.extend(next.frame_filters);
    all.product = all.product.take().or(next.product);
    all.platform = all.platform.take().or(next.platform);
    all.has_inlined_lines |= next.has_inlined_lines;
    all.splits_samples |= next.splits_samples;
    all.native_code_has_no_callers |= next.native_code_has_no_callers;
    all.product_is_engine &= next.product_is_engine;
    if all.stack_walk != next.stack_walk {
        all.stack_walk = StackWalk::Unknown;
    }
    all.is_unwound &= next.is_unwound;
    add_new(&mut all.notes, next.notes);
    add_new(&mut all.diagnostics, next.diagnostics);
}

/// Shards of one run tend to say the same things.
pub fn add_new<T: PartialEq>(known: &mut Vec<T>, sentences: Vec<T>) {
    for sentence in sentences {
        if !known.contains(&sentence) {
            known.push(sentence);
        }
    }
}

/// Of the diagnostics that differ only in their figures, keeps the one with the largest share.
pub fn say_each_fault_once(diagnostics: &mut Vec<Diagnostic>) {
    let mut groups: Vec<(Diagnostic, bool)> = Vec::new();
    for next in diagnostics.drain(..) {
        let is_alike = |it: &Diagnostic| {
            (it.kind, &it.subjects, &it.remedy, &it.metric)
                == (next.kind, &next.subjects, &next.remedy, &next.metric)
                && it.problem.differs_only_in_figures(&next.problem)
        };
        match groups.iter_mut().find(|(it, _)| is_alike(it)) {
            Some(group) if next.share > group.0.share => *group = (next, true),
            Some((_, is_repeated)) => *is_repeated = true,
            None => groups.push((next, false)),
        }
    }
    diagnostics.extend(groups.into_iter().map(|(kept, is_repeated)| {
        let others = "These figures are of one file, and others have the same fault.";
        Diagnostic { problem: kept.problem.followed_by(is_repeated.then(|| others.into())), ..kept }
    }));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::{DiagnosticKind, Value, phrase};

    #[test]
    fn merging_keeps_each_note_once() {
        let saying = |notes: [&'static str; 2]| Recording {
            notes: notes.map(Into::into).into(),
            ..Recording::default()
        };
        let mut all = saying(["a", "b"]);
        merge_facts(&mut all, saying(["b", "c"]));
        assert_eq!(all.notes, ["a", "b", "c"].map(Into::into));
    }

    #[test]
    fn a_fault_of_several_files_is_said_once_with_its_worst_figures() {
        let cut = |count: u32, library| {
            let problem = phrase!("{} stacks end in {}.", count, Value::name(library));
            Diagnostic::new(DiagnosticKind::Stacks, problem).with_share(f64::from(count) / 100.0)
        };
        let mut said = vec![cut(5, "a"), cut(7, "b"), cut(9, "a"), cut(6, "a")];
        say_each_fault_once(&mut said);
        let others = "These figures are of one file, and others have the same fault.";
        let worst = cut(9, "a").problem.followed_by([others.into()]);
        assert_eq!(said, [Diagnostic { problem: worst, ..cut(9, "a") }, cut(7, "b")]);
    }
}
