//! Tiers and verdicts in words and as small bars.

use std::cmp::Reverse;

use askama::Template;

use crate::analysis::{Deopts, TierWeights, Verdict};
use crate::profile::Position;
use crate::render::context::{Amount, Context, Share};
use crate::render::markup::Markup;
use crate::render::palette;
use crate::report::{evidence, label};
use crate::text::counted;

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

pub fn verdict(context: Context, verdict: &Verdict) -> VerdictView {
    let evidence = context.words(&evidence(verdict));
    VerdictView { name: verdict.kind.name(), label: label(verdict.kind).0, evidence }
}

/// What the engine has said about a line: `3 bailouts: wrong map`.
pub fn remarks(context: Context, deopts: &Deopts, line: Position) -> Vec<String> {
    let strings = &context.report.profile.strings;
    let mut causes = Vec::from_iter(deopts.causes.iter().filter(|(cause, _)| cause.line == line));
    causes.sort_by_key(|(cause, toll)| (Reverse(toll.count), &strings[cause.reason]));
    let causes = causes.into_iter().map(|(cause, toll)| {
        let events = counted(toll.count, if cause.is_bailout { "bailout" } else { "invalidation" });
        let inlined = cause.inlined.map(|it| format!(" in inlined {}", context.short_name(it)));
        format!("{events}{}: {}", inlined.unwrap_or_default(), &strings[cause.reason])
    });
    let caches = deopts.megamorphic.get(&line).into_iter().flatten();
    causes.chain(caches.map(|&cache| format!("megamorphic {}", &strings[cache]))).collect()
}

pub fn unoptimised(context: Context) -> Vec<Unoptimised> {
    let rows = context.report.analysis.unoptimised().into_iter().take(UNOPTIMISED_ROWS).map(
        |(row, judgement)| Unoptimised {
            lost: context.amount(judgement.lower_weight),
            function: context.function_link(row.id),
            tiers: tier_bar(context, &row.tiers),
            verdict: verdict(context, judgement),
        },
    );
    rows.collect()
}
