//! Tiers and verdicts in words and as small bars.

use askama::Template;

use crate::analysis::{TierWeights, Verdict, VerdictKind};
use crate::render::context::{Amount, Context, Share};
use crate::render::markup::Markup;
use crate::render::palette;
use crate::report::evidence;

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

pub fn unoptimised(context: Context) -> Vec<Unoptimised> {
    let rows = context.report.analysis.unoptimised().into_iter().take(UNOPTIMISED_ROWS).map(
        |(row, judgement)| Unoptimised {
            lost: context.amount(judgement.lower_weight),
            function: context.function_link(row.id),
            tiers: tier_bar(context, &row.tiers),
            verdict: verdict(judgement),
        },
    );
    rows.collect()
}
