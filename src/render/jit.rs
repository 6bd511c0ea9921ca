//! Tiers and verdicts in words and as small bars.

use askama::Template;

use super::context::{Amount, Context, Share};
use super::markup::Markup;
use super::palette;
use crate::analysis::{Analysis, FunctionRow, TierWeights, Verdict, VerdictKind};
use crate::text::{counted, duration, percent};

const UNOPTIMISED_ROWS: usize = 5;

#[derive(Template)]
#[template(path = "tier_bar.html")]
struct TierBar {
    title: String,
    /// The class of each part's colour, and its length.
    parts: Vec<(&'static str, u8)>,
}

pub struct VerdictView {
    pub name: &'static str,
    pub label: &'static str,
    pub evidence: String,
}

/// A function that loses time outside the optimising tiers.
pub struct Unoptimised {
    pub lost: Amount,
    pub function: Markup,
    pub tiers: Markup,
    pub verdict: VerdictView,
}

pub fn tier_bar(context: Context, tiers: &TierWeights) -> Markup {
    if tiers.is_empty() {
        return Markup::default();
    }
    let sum: f64 = tiers.values().map(|weight| weight.abs()).sum();
    let shares = || tiers.iter().map(|(&tier, weight)| (tier, Share::new(weight.abs() / sum)));
    let names: Vec<_> = shares()
        .map(|(tier, share)| {
            format!("{} {}", tier.name(&context.report.profile.strings), share.text)
        })
        .collect();
    let parts =
        shares().map(|(tier, share)| (palette::of_tier(tier).class, share.percent)).collect();
    Markup::of(&TierBar { title: names.join(", "), parts })
}

pub fn verdict(verdict: &Verdict) -> VerdictView {
    let label = match verdict.kind {
        VerdictKind::Settled => "Settled",
        VerdictKind::StuckInInterpreter => "Stuck in the interpreter",
        VerdictKind::StuckInBaseline => "Stuck in baseline",
        VerdictKind::Oscillating => "Oscillating",
    };
    VerdictView { name: verdict.kind.name(), label, evidence: evidence(verdict) }
}

/// `Invalidated 6 times; 44% of its time in lower tiers.`
pub fn evidence(verdict: &Verdict) -> String {
    let times = |count| if count == 1 { "once".to_owned() } else { counted(count, "time") };
    let story = match (verdict.kind, verdict.optimised) {
        (VerdictKind::StuckInInterpreter, None) => {
            Some("never optimised, and still interpreted at the end".to_owned())
        }
        (_, None) => Some("never optimised".to_owned()),
        (VerdictKind::Settled, Some((first, _))) => {
            Some(format!("first optimised at {}", duration(first.millis())))
        }
        (VerdictKind::Oscillating, _) if verdict.invalidations >= verdict.falls => None,
        (VerdictKind::Oscillating, _) => {
            Some(format!("fell out of optimised code {}", times(verdict.falls)))
        }
        (_, Some((_, last))) => {
            Some(format!("last seen in optimised code at {}", duration(last.millis())))
        }
    };
    let invalidated = (verdict.invalidations > 0)
        .then(|| format!("invalidated {}", times(verdict.invalidations)));
    let lower =
        format!("{} of its time in lower tiers.", percent(verdict.lower_weight / verdict.weight));
    let mut sentence =
        [story, invalidated, Some(lower)].into_iter().flatten().collect::<Vec<_>>().join("; ");
    if let Some(first) = sentence.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    sentence
}

/// The functions that lose most time outside the optimising tiers.
pub fn most_unoptimised(analysis: &Analysis) -> impl Iterator<Item = (&FunctionRow, &Verdict)> {
    let judged = analysis.functions.iter().filter_map(|row| Some((row, row.verdict.as_ref()?)));
    let mut judged: Vec<_> = judged.filter(|(_, verdict)| verdict.lower_weight > 0.0).collect();
    judged.sort_by(|a, b| b.1.lower_weight.total_cmp(&a.1.lower_weight));
    judged.into_iter().take(UNOPTIMISED_ROWS)
}

pub fn unoptimised(context: Context) -> Vec<Unoptimised> {
    let rows = most_unoptimised(context.report.analysis).map(|(row, judgement)| Unoptimised {
        lost: context.amount(judgement.lower_weight),
        function: context.function_link(row.id),
        tiers: tier_bar(context, &row.tiers),
        verdict: verdict(judgement),
    });
    rows.collect()
}
