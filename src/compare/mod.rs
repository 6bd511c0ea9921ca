//! What changed since a baseline.

mod change;
mod diagnostics;
mod flame;
mod matching;
mod noise;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

pub use change::{Change, Presence, Shift};

use self::noise::{Noise, Runs};
use crate::profile::Diagnostic;
use crate::summary::{self, Function, SampleWeight, Summary};

pub struct Comparison {
    /// The baseline's total and this run's.
    pub totals: (f64, f64),
    pub noise: Noise,
    /// By the size of the change in self share, those beyond noise first.
    pub changes: Vec<Change>,
    /// Each current function's index in `changes`.
    by_function: FxHashMap<usize, usize>,
    /// For each node of the current tree, if the baseline has stacks.
    pub flame: Option<Vec<Option<Shift>>>,
    /// `--fail-on-regression`.
    pub gate: Option<f64>,
    /// What was missing or doubtful only in the baseline, and may explain a change.
    pub diagnostics: Vec<Diagnostic>,
}

impl Comparison {
    pub fn of(&self, function: usize) -> Option<&Change> {
        Some(&self.changes[*self.by_function.get(&function)?])
    }

    pub fn for_summary(&self) -> summary::Compared {
        let changes = self.changes.iter().map(|change| summary::Change {
            function: change.function,
            name: change.name.clone(),
            baseline_self: change.own.before,
            baseline_total: change.total.before,
            self_points: change.own.points(),
            total_points: change.total.points(),
            self_is_noise: change.own.is_noise,
            total_is_noise: change.total.is_noise,
            baseline_verdict: change.verdicts.0.clone(),
        });
        summary::Compared {
            baseline_total: self.totals.0,
            gate_failed: self.gate.map(|_| self.regressions().next().is_some()),
            changes: changes.collect(),
        }
    }

    /// The functions that fail the gate.
    pub fn regressions(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| {
            !change.own.is_noise && self.gate.is_some_and(|most| change.own.points() > most)
        })
    }
}

/// The error says why the two cannot be compared.
pub fn compare(
    current: &Summary,
    baseline: &Summary,
    gate: Option<f64>,
) -> Result<Comparison, String> {
    let scales = (baseline.scale(), current.scale());
    if scales.0 == 0.0 {
        return Err("the baseline has no samples".to_owned());
    } else if scales.1 == 0.0 {
        return Err("the profile to compare with it has no samples".to_owned());
    } else if baseline.unit != current.unit {
        let (before, now) = (&baseline.unit, &current.unit);
        return Err(format!("the baseline is weighed in {before}, but the profile in {now}"));
    }
    let samples = |run: &Summary| run.sample_count.unwrap_or(run.scale());
    let tests = current.functions.iter().filter(|function| function.own != 0.0).count();
    let noise = Noise::new((samples(baseline), samples(current)), tests);
    let runs = Runs { scales, noise };
    let pairs = matching::pair(&current.functions, &baseline.functions);

    let (mut changes, mut is_paired) = (Vec::new(), vec![false; baseline.functions.len()]);
    let is_named = |function: &Function| matching::unnamed_library(function).is_none();
    for ((now, row), pair) in
        current.functions.iter().zip(0..).zip(&pairs).filter(|((now, _), _)| is_named(now))
    {
        pair.inspect(|&index| is_paired[index] = true);
        changes.push(runs.change(
            Some(row),
            pair.map(|index| &baseline.functions[index]),
            Some(now),
        ));
    }
    let vanished = baseline
        .functions
        .iter()
        .zip(is_paired)
        .filter(|(then, is_paired)| !is_paired && is_named(then));
    changes.extend(vanished.map(|(then, _)| runs.change(None, Some(then), None)));
    changes.extend(
        unnamed_code(baseline, current)
            .values()
            .map(|[then, now]| runs.change(None, then.as_ref(), now.as_ref())),
    );
    let size = |change: &Change| (change.own.points().abs(), change.total.points().abs());
    let rank = |change: &Change| (change.own.is_noise, change.total.is_noise);
    changes.sort_by(|a, b| {
        (a.own.is_noise.cmp(&b.own.is_noise))
            .then(size(b).0.total_cmp(&size(a).0))
            .then(rank(a).cmp(&rank(b)))
            .then(size(b).1.total_cmp(&size(a).1))
    });
    Ok(Comparison {
        totals: (baseline.total, current.total),
        noise,
        by_function: changes
            .iter()
            .enumerate()
            .filter_map(|(index, change)| Some((change.function?, index)))
            .collect(),
        changes,
        flame: runs.flame(current, baseline, &pairs),
        gate,
        diagnostics: diagnostics::of_baseline(baseline, current),
    })
}

/// For each library, its unnamed code in the baseline and now. Totals cannot be added, so they are self too.
fn unnamed_code(baseline: &Summary, current: &Summary) -> BTreeMap<String, [Option<Function>; 2]> {
    let mut libraries: BTreeMap<String, [Option<Function>; 2]> = BTreeMap::new();
    for (side, run) in [baseline, current].into_iter().enumerate() {
        for function in run.functions.iter().filter(|function| function.own != 0.0) {
            let Some(library) = matching::unnamed_library(function) else { continue };
            let sum = libraries.entry(matching::stable_file_name(library)).or_default()[side]
                .get_or_insert_with(|| Function {
                    name: format!("(unnamed code in {library})"),
                    ..Function::default()
                });
            let (own, size) = (function.sample_weight.unwrap_or_default().own, function.own.abs());
            let sample_weight = (sum.sample_weight.unwrap_or_default().own * sum.own.abs()
                + own * size)
                / (sum.own.abs() + size);
            sum.sample_weight = Some(SampleWeight { own: sample_weight, total: sample_weight });
            sum.own += function.own;
            sum.total += function.own;
        }
    }
    libraries
}

impl Runs {
    fn change(
        &self,
        function: Option<usize>,
        then: Option<&Function>,
        now: Option<&Function>,
    ) -> Change {
        let absent = Function::default();
        let (before, after, either) =
            (then.unwrap_or(&absent), now.unwrap_or(&absent), now.or(then).unwrap_or(&absent));
        let [was, is] = [before, after].map(|it| it.sample_weight.unwrap_or_default());
        let sample_weight = was.total.max(is.total);
        Change {
            function,
            name: either.name.clone(),
            file: either.file.clone().or(either.library.clone()),
            presence: if then.is_none() {
                Presence::New
            } else if now.is_none() {
                Presence::Vanished
            } else {
                Presence::Both
            },
            own: self.shift(before.own, after.own, was.own.max(is.own)),
            total: self.shift(before.total, after.total, sample_weight),
            verdicts: (before.detail.verdict.clone(), after.detail.verdict.clone()),
            tiers: self.tiers(before, after),
            lines: now
                .zip(then)
                .and_then(|(now, then)| self.lines(now, then, sample_weight))
                .unwrap_or_default(),
        }
    }

    fn tiers(&self, before: &Function, after: &Function) -> Option<[Vec<(String, f64)>; 2]> {
        let tiers = [before.detail.tiers.get("nearest")?, after.detail.tiers.get("nearest")?];
        let sums = tiers.map(|tiers| tiers.values().sum::<f64>());
        // The shares of tiers rest on this function's samples alone.
        let samples = (
            self.noise.samples.0 * sums[0] / self.scales.0,
            self.noise.samples.1 * sums[1] / self.scales.1,
        );
        let noise = Noise { samples, ..self.noise };
        let share = |side: usize, tier: &String| {
            tiers[side].get(tier).map_or(0.0, |weight| weight / sums[side])
        };
        let differs = tiers
            .iter()
            .flat_map(|tiers| tiers.keys())
            .any(|tier| !noise.explains(share(0, tier), share(1, tier)));
        differs.then(|| {
            [0, 1].map(|side| {
                tiers[side].keys().map(|tier| (tier.clone(), share(side, tier))).collect()
            })
        })
    }

    /// The source counts as the same if every line that the baseline sampled reads as it did, at
    /// the same distance from the definition.
    fn lines(
        &self,
        now: &Function,
        then: &Function,
        sample_weight: f64,
    ) -> Option<BTreeMap<u32, Shift>> {
        fn own_lines(function: &Function) -> impl Iterator<Item = (u32, &summary::Line)> {
            let lines = function.detail.lines.iter().filter(|line| line.file == function.file);
            lines.filter_map(|line| Some((line.line?, line)))
        }
        let text = &now.source.as_ref()?.text;
        let moved =
            now.line.zip(then.line).map_or(0, |(now, then)| i64::from(now) - i64::from(then));
        let mut weights: BTreeMap<u32, (f64, f64)> = BTreeMap::new();
        for (number, line) in own_lines(then) {
            let number = u32::try_from(i64::from(number) + moved).ok()?;
            if *line.text_hash.as_ref()? != text.line_hash(number)? {
                return None;
            }
            weights.insert(number, (line.total, 0.0));
        }
        weights.first_key_value()?;
        own_lines(now).for_each(|(number, line)| weights.entry(number).or_default().1 = line.total);
        let shift = |(number, (before, after))| (number, self.shift(before, after, sample_weight));
        Some(weights.into_iter().map(shift).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::DiagnosticKind;

    /// Functions by name and self weight, and the libraries that have no symbols.
    fn run(functions: &[(&str, f64)], unnamed: &[&str]) -> Summary {
        let function = |&(name, own): &(&str, f64)| Function {
            name: name.into(),
            own,
            total: own,
            ..Function::default()
        };
        let warning = |library: &&str| summary::Diagnostic {
            kind: DiagnosticKind::NoSymbols,
            subjects: vec![library.to_string()],
            share: None,
            text: format!("No symbols for {library}"),
        };
        let (functions, diagnostics) =
            (functions.iter().map(function).collect(), unnamed.iter().map(warning).collect());
        Summary { functions, diagnostics, ..Summary::default() }
    }

    #[test]
    fn only_a_rise_beyond_noise_fails_the_gate() {
        let failing = |scale: f64| {
            let before = run(&[("parse", 5.0 * scale), ("emit", 5.0 * scale)], &[]);
            let after = run(&[("parse", 7.0 * scale), ("emit", 3.0 * scale)], &[]);
            let comparison = compare(&after, &before, Some(5.0)).unwrap();
            Vec::from_iter(comparison.regressions().map(|change| change.name.clone()))
        };
        assert_eq!(failing(100.0), ["parse"]);
        assert!(failing(1.0).is_empty());
    }

    #[test]
    fn a_warning_about_one_library_does_not_hide_that_about_another() {
        let before = run(&[("main", 1.0)], &["libc.so.6", "libapp.so"]);
        let comparison = compare(&run(&[("main", 1.0)], &["libc.so.7"]), &before, None).unwrap();
        let said = comparison.diagnostics.iter().map(|it| crate::text::worded(&it.problem));
        assert_eq!(Vec::from_iter(said), ["In the baseline: No symbols for libapp.so"]);
    }
}
