//! A comparison in the sentences that the terminal, the Markdown and the pages share.

use crate::compare::{
    Cause, CauseKind, Change, Comparison, DiffLine, Edit, Method, Presence, Shift, Verdict,
    guilty_line,
};
use crate::profile::file_name;
use crate::text::{abridged, counted, grouped, listed, percent};

const LONGEST_NAME: usize = 200;
/// How many causes the terminal names.
const NAMED_CAUSES: usize = 3;

/// Puts a plus before a figure that is above zero as it is written.
pub fn signed(figure: String) -> String {
    let is_positive = !figure.starts_with('−') && figure.contains(|c| matches!(c, '1'..='9'));
    if is_positive { format!("+{figure}") } else { figure }
}

/// `+12.3%`, or nothing where it would be a share of nothing.
pub fn signed_percent(percent: f64) -> String {
    if percent.is_finite() { signed(grouped(percent, 1)) + "%" } else { String::new() }
}

/// `app.c:12`
fn place(change: &Change, line: &DiffLine) -> String {
    let number = line.numbers[1].unwrap_or_default();
    match &change.file {
        Some(file) => format!("{}:{number}", abridged(file_name(file), 60)),
        None => format!("line {number}"),
    }
}

/// Why this line is named.
pub fn line_remark(change: &Change, line: &DiffLine) -> Option<&'static str> {
    match line.edit {
        _ if change.presence == Presence::New || !change.diff.basis.is_matched() => {
            Some("its hottest line")
        }
        Edit::New => Some("a new line"),
        Edit::Changed => Some("a changed line"),
        Edit::Kept | Edit::Removed => None,
    }
}

/// A sentence about each of a changed verdict, changed tiers and new deoptimisations.
pub fn jit_change(change: &Change) -> Option<String> {
    let verdict = match &change.verdicts {
        (Some(before), Some(after)) if before != after => {
            Some(format!("Was {before}, is now {after}."))
        }
        _ => None,
    };
    let list = |tiers: &Vec<(String, f64)>| {
        Vec::from_iter(tiers.iter().map(|(tier, share)| format!("{tier} {}", percent(*share))))
            .join(", ")
    };
    let tiers = (change.tiers.as_ref())
        .map(|[before, after]| format!("Tiers were {}; now {}.", list(before), list(after)));
    let bailouts = Vec::from_iter(change.new_bailouts.iter().map(|(reason, line)| match line {
        Some(line) => format!("{} at line {line}", abridged(reason, 100)),
        None => abridged(reason, 100).into_owned(),
    }));
    let bailouts =
        (!bailouts.is_empty()).then(|| format!("New deoptimisations: {}.", listed(&bailouts, 3)));
    let invalidations = change.invalidations.map(|counts| {
        let [before, after] = counts.map(|count| grouped(count, usize::from(count.fract() != 0.0)));
        format!("Invalidations in a run went from {before} to {after}.")
    });
    let sentences = [verdict, tiers, bailouts, invalidations].into_iter().flatten();
    sentences.reduce(|first, second| format!("{first} {second}"))
}

/// `, at app.c:12 (a new line)`
fn at_line(change: &Change, line: Option<&DiffLine>) -> String {
    let Some(line) = line else { return String::new() };
    let remark = line_remark(change, line).map(|remark| format!(" ({remark})"));
    format!(", at {}{}", place(change, line), remark.unwrap_or_default())
}

impl Comparison {
    /// `Slower by 12.3%`
    pub fn headline(&self) -> String {
        let judgement = &self.judgement;
        let size = grouped(judgement.percent(judgement.decisive().change()).abs(), 1);
        match judgement.verdict {
            Verdict::Slower => format!("Slower by {size}%"),
            Verdict::Faster => format!("Faster by {size}%"),
            Verdict::Unchanged => "Unchanged".to_owned(),
            Verdict::Unresolved => "Unresolved".to_owned(),
        }
    }

    /// `+12.3% (99% interval +9.1% to +15.4%)`
    fn with_interval(&self, shift: &Shift) -> String {
        let of_total = |cost| signed_percent(self.judgement.percent(cost));
        let [low, high] = shift.interval().map(of_total);
        format!("{} (99% interval {low} to {high})", of_total(shift.change()))
    }

    /// The figures behind the headline.
    pub fn evidence(&self) -> String {
        let (judgement, total) = (&self.judgement, &self.judgement.total);
        let mut text = format!(
            "The cost per {} went from {} to {}, by {}.",
            self.unit.denominator(),
            self.unit.amount(total.before),
            self.unit.amount(total.after),
            self.with_interval(total)
        );
        if judgement.rests_on_functions {
            let sum = self.with_interval(&judgement.functions);
            text += &format!(
                " The total is too noisy to decide, but the functions that changed beyond noise add up to {sum}"
            );
            let offset = judgement.percent(judgement.offset);
            if offset.abs() >= 0.05 {
                let offset = signed_percent(offset);
                text += &format!(", counting {offset} for likely changes in the other direction");
            }
            text += ".";
        }
        if judgement.verdict == Verdict::Unchanged {
            text += &format!(" A change of {}% is ruled out.", judgement.threshold);
        }
        if !judgement.is_slowdown {
            let smallest = grouped(judgement.percent(total.margin), 1);
            text +=
                &format!(" The smallest change of the total that would have shown is {smallest}%.");
        }
        text
    }

    /// What is known about the noise.
    pub fn basis(&self) -> String {
        let runs = format!(
            "{} before and {} after",
            counted(self.runs[0].len(), "run"),
            self.runs[1].len()
        );
        match self.method {
            Method::Permutation => format!("Noise is judged from {runs}, by a permutation test."),
            Method::TTest => format!("Noise is judged from {runs}, by a t-test. Five a side would allow a permutation test."),
            Method::Sampling => "With one run a side, only sampling noise is known, and repetitions differ by more. Give several with --runs.".to_owned(),
        }
    }

    /// For each gate, whether it failed, and a sentence.
    pub fn gate_sentences(&self) -> Vec<(bool, String)> {
        let slowdown = self.gates.slowdown.map(|most| {
            let failed = self.fails_on_slowdown();
            let sentence = match failed {
                true if self.judgement.rests_on_functions => format!(
                    "failed: the cost of some functions rose by more than {most}% of the total, and beyond noise"
                ),
                true => format!("failed: the cost rose by more than {most}% and beyond noise"),
                false => format!("passed: no rise in cost of more than {most}% is beyond noise"),
            };
            (failed, sentence)
        });
        let regression = self.gates.regression.map(|most| {
            let plural = if most == 1.0 { "" } else { "s" };
            let rose =
                format!("rose by more than {most} percentage point{plural} and beyond noise");
            match self.regressions().len() {
                0 => (false, format!("passed: no function’s self share {rose}")),
                count => (
                    true,
                    format!("failed: the self share of {} {rose}", counted(count, "function")),
                ),
            }
        });
        let gates = slowdown.into_iter().chain(regression);
        gates.map(|(failed, outcome)| (failed, format!("The gate {outcome}."))).collect()
    }

    /// Where in or below the function the change lies.
    pub fn whereabouts(&self, cause: &Cause) -> &'static str {
        match (cause.kind, self.changes[cause.change].presence) {
            (_, Presence::New) => "as a new function",
            (_, Presence::Vanished) => "as it has vanished",
            (CauseKind::Own, _) => "in its own code",
            (CauseKind::Spread, _) => "spread over its callees",
            (CauseKind::Call, _) => "in what it calls",
        }
    }

    pub fn verdict_sentences(&self) -> String {
        format!("{}. {} {}", self.headline(), self.evidence(), self.basis())
    }

    /// If the program is slower, a sentence for each of the first causes.
    pub fn cause_sentences(&self) -> impl Iterator<Item = String> {
        let most = if self.judgement.verdict == Verdict::Slower { NAMED_CAUSES } else { 0 };
        let rises = self.causes.iter().filter(|cause| cause.size > 0.0);
        rises.take(most).map(|cause| {
            let change = &self.changes[cause.change];
            format!(
                "{} costs {} more ({} of the total) {}{}.{}",
                abridged(&change.name, LONGEST_NAME),
                self.unit.amount(cause.size),
                signed_percent(self.judgement.percent(cause.size)),
                self.whereabouts(cause),
                at_line(change, self.line_of(cause)),
                jit_change(change).map(|text| format!(" {text}")).unwrap_or_default(),
            )
        })
    }

    /// A sentence for each function that fails `--fail-on-regression`.
    pub fn regression_sentences(&self) -> impl Iterator<Item = String> {
        self.regressions().into_iter().map(|change| {
            let (name, share) = (abridged(&change.name, LONGEST_NAME), &change.own_share);
            let ([before, after], points) = (share.shares.map(percent), share.points());
            let mut text = format!(
                "the self share of {name} went from {before} to {after} ({points:+.1} points)"
            );
            // A share also rises when something else gets faster.
            let growth = change.own.change() / change.own.before * 100.0;
            if growth.is_finite() {
                text += &format!("; its self weight changed by {growth:+.0}%");
            }
            let line = guilty_line(change, CauseKind::Own).map(|at| &change.diff.lines[at]);
            text + &at_line(change, line)
        })
    }
}
