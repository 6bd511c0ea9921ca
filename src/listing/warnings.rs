//! What makes the numbers doubtful or the report incomplete, each with what would mend it.

use std::collections::{BTreeMap, BTreeSet};

use super::{FileNames, FunctionListing, HotCode, Inputs, libraries};
use crate::analysis::LibraryCost;
use crate::source::Missing;
use crate::text::{counted, listed, percent};

/// With fewer, a share of 10% is uncertain by more than four points either way.
const FEW_SAMPLES: f64 = 200.0;
/// How many files or libraries a warning names.
const NAMES: usize = 4;

/// A warning, after the share of the profile that it concerns.
type Ranked = (f64, String);

/// For what is wrong rather than missing, which comes first.
fn urgent(warning: String) -> Ranked {
    (f64::INFINITY, warning)
}

/// The listings whose source the report quotes.
type Quoted<'a> = (&'a [FunctionListing], &'a [Option<HotCode>]);

pub(super) fn collect(inputs: Inputs, quoted: Quoted, files: &FileNames) -> Vec<String> {
    let mut warnings = inputs.profile.recording.warnings.clone();
    warnings.extend(inputs.profile.recording.diagnostics.iter().map(crate::wording::diagnostic));
    warnings.extend(about_samples(inputs));
    let mut ranked = [about_libraries(inputs), about_sources(inputs, quoted, files)].concat();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    warnings.extend(ranked.into_iter().map(|(_, warning)| warning));
    warnings.extend(about_servers(inputs));
    warnings
}

fn about_servers(inputs: Inputs) -> Vec<String> {
    let mut failures: BTreeSet<String> = inputs.sources.server_failures();
    failures
        .extend(inputs.binaries.values().iter().flat_map(|search| search.servers.failures.clone()));
    let warnings = failures.iter().map(|failure| format!("A download was not used: {failure}."));
    some_of(warnings.collect(), "other downloads failed too.")
}

fn about_samples(inputs: Inputs) -> Vec<String> {
    let analysis = inputs.analysis;
    let (facts, mut warnings) = (&analysis.facts, Vec::new());
    if facts.sample_count == 0 && facts.idle != 0.0 {
        warnings.push(
            "Every sample of this profile is idle or has no stack. Count them with --include-idle."
                .to_owned(),
        );
    } else if facts.sample_count == 0 {
        warnings.push("This profile has no samples.".to_owned());
    } else if let Some(samples) = analysis.sample_count.filter(|&samples| samples < FEW_SAMPLES) {
        warnings.push(format!(
            "With only {}, shares are rough. Record for longer or at a higher rate.",
            counted(samples as usize, "sample")
        ));
    }
    if analysis.scale - analysis.total > analysis.scale * 1e-9 {
        warnings.push("Some weights are negative. Shares and charts refer to the sum of all weights without their signs.".to_owned());
    }
    if analysis.share(facts.asleep) > 0.5 {
        warnings.push(format!(
            "Threads were asleep in {} of the samples, so this report mostly shows waiting. See what used the CPU with --weight cpu-time.",
            percent(analysis.share(facts.asleep))
        ));
    }
    warnings.extend(analysis.breakdown.cut_stacks.warning.iter().map(crate::wording::diagnostic));
    warnings
}

fn about_libraries(inputs: Inputs) -> Vec<Ranked> {
    let Inputs { profile, analysis, binaries, .. } = inputs;
    let name = |library: &LibraryCost| profile.libraries[library.id].name.as_str();
    let (mut warnings, mut unnamed, mut codeless, mut lineless, mut unverified) =
        (vec![], vec![], vec![], vec![], vec![]);
    let mut kernel = Vec::new();
    for library in
        analysis.breakdown.libraries.iter().filter(|library| binaries[library.id].was_sought)
    {
        let search = &binaries[library.id];
        match &search.binary {
            None if !search.refused.is_empty() => {
                warnings.push(urgent(format!(
                    "No binary was used for {}: {}",
                    name(library),
                    libraries::why_missing(inputs, library.id)
                )));
            }
            None if libraries::is_kernel(name(library)) => {
                kernel.extend((library.unnamed.own != 0.0).then_some(library))
            }
            None if library.unnamed.total != 0.0 => unnamed.push(library),
            None => codeless.push(library),
            Some(binary) => {
                let is_partial = !binary.has_debug_info() || !binary.has_code();
                let refusals = libraries::refusals(search).filter(|_| is_partial);
                let causes = binary.damage().into_iter().chain(refusals);
                warnings.extend(
                    causes.map(|cause| urgent(format!("{} lacks detail: {cause}.", name(library)))),
                );
                lineless.extend(
                    (!binary.has_debug_info() && library.cost.own != 0.0).then_some(library),
                );
                codeless.extend((!binary.has_code()).then_some(library));
                unverified.extend((!binary.verified).then_some(library));
            }
        }
    }
    let mut warn =
        |libraries: &[&LibraryCost], problem: &str, remedy: &str| {
            let names: Vec<_> = libraries.iter().map(|library| name(library)).collect();
            let share = analysis.share(libraries.iter().map(|library| library.cost.own).sum());
            let extent = if share == 0.0 {
                "callers only".to_owned()
            } else {
                format!("{} of the self weight", percent(share))
            };
            warnings.extend((!names.is_empty()).then(|| {
                (share, format!("{problem} {} ({extent}). {remedy}", listed(&names, NAMES)))
            }));
        };
    warn(
        &kernel,
        "No symbols for",
        &format!("That is the kernel's code. {}", libraries::KERNEL_REMEDY),
    );
    warn(&unnamed, "No symbols for", "Give a folder that holds the binaries with --binaries DIR.");
    warn(
        &codeless,
        "No assembly for",
        "Give a folder that holds the binaries with --binaries DIR.",
    );
    warn(
        &lineless,
        "No debug information for",
        "Build with -g, or supply it with --binaries DIR, --debuginfod URL or --symbol-server URL.",
    );
    warn(
        &unverified,
        "The profile has no id for",
        "The files were matched by name, and may be of another build.",
    );
    warnings
}

fn about_sources(inputs: Inputs, (functions, hot_lines): Quoted, files: &FileNames) -> Vec<Ranked> {
    let Inputs { profile, analysis, .. } = inputs;
    let (mut missing, mut doubts) = (BTreeMap::new(), BTreeMap::new());
    for (detail, function) in analysis.details.iter().zip(functions) {
        for (source, file) in function.files.iter().filter_map(|file| Some((file.source?, file))) {
            if let Some(doubt) = file.doubts.first() {
                doubts.entry(source).or_insert(doubt.as_str());
            }
            if let Err(why) = &file.provenance {
                let own: f64 = detail
                    .lines
                    .iter()
                    .filter(|(line, _)| line.source == Some(source))
                    .map(|(_, line)| line.cost.own)
                    .sum();
                missing.entry(source).or_insert((0.0, why)).0 += own;
            }
        }
    }
    for source in hot_lines.iter().flatten().filter_map(|code| code.line.source) {
        let doubt = inputs.load(source).ok().and_then(|file| super::source::doubt(file.fidelity));
        doubts.extend(doubt.map(|doubt| (source, doubt)));
    }
    let doubts = doubts.into_iter().map(|(source, doubt)| {
        format!(
            "{} does not seem to be the version that ran: {doubt}.",
            profile.source_path(source)
        )
    });
    let mut warnings = some_of(doubts.collect(), "other files also seem to differ from what ran.");
    let (absent, troubled): (Vec<_>, Vec<_>) = missing.into_iter().partition(|&(source, _)| {
        matches!(
            inputs.load(source),
            Err(Missing::NotFound | Missing::Forbidden | Missing::Unfetched { .. })
        )
    });
    let troubled = troubled
        .into_iter()
        .map(|(source, (_, why))| format!("No source for {}: {why}", profile.source_path(source)));
    warnings.extend(some_of(troubled.collect(), "other files are ambiguous or unreadable too."));
    let mut warnings: Vec<_> = warnings.into_iter().map(urgent).collect();
    // Node's own modules are inside its binary, so no folder holds them.
    let mut absent: Vec<_> = (absent.into_iter().map(|(source, (own, _))| (source, own)))
        .filter(|&(source, _)| !profile.source_path(source).starts_with("node:"))
        .collect();
    absent.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (forbidden, absent): (Vec<_>, Vec<_>) = absent
        .into_iter()
        .partition(|&(source, _)| matches!(inputs.load(source), Err(Missing::Forbidden)));
    if !forbidden.is_empty() {
        let paths: Vec<_> =
            forbidden.iter().map(|&(source, _)| profile.source_path(source)).collect();
        warnings.push(urgent(format!("Not quoted, because a profile may name only source code in trusted folders: {}. Allow a folder with --sources DIR.", listed(&paths, 2))));
    }
    let (standard, others): (Vec<_>, Vec<_>) = absent
        .into_iter()
        .partition(|&(source, _)| profile.source_path(source).starts_with("/rustc/"));
    let is_fetchable = |&(source, _): &(_, _)| {
        matches!(inputs.load(source), Err(Missing::Unfetched { unknown_host: None }))
    };
    for (absent, remedy) in [
        (others, "Give a folder that holds the files with --sources DIR"),
        (standard, "Run `rustup component add rust-src`, give --sources DIR"),
    ] {
        let or_fetch = if absent.iter().any(is_fetchable) {
            ", or download them with --fetch-sources"
        } else {
            ""
        };
        let share = analysis.share(absent.iter().map(|(_, own)| own).sum());
        let names: indexmap::IndexSet<_> =
            absent.iter().map(|&(source, _)| files.of(profile, source)).collect();
        if !names.is_empty() {
            let names = listed(&Vec::from_iter(names), NAMES);
            let extent = format!("{} of the self weight", percent(share));
            warnings
                .push((share, format!("No source for {names} ({extent}). {remedy}{or_fetch}.")));
        }
    }
    warnings
}

fn some_of(mut warnings: Vec<String>, rest: &str) -> Vec<String> {
    if warnings.len() > NAMES + 1 {
        let more = warnings.split_off(NAMES).len();
        warnings.push(format!("{more} {rest}"));
    }
    warnings
}
