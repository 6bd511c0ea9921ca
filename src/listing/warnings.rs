//! What makes the numbers doubtful or the report incomplete, each with what would mend it.

use std::collections::{BTreeMap, BTreeSet};

use super::{FunctionListing, Inputs, libraries};
use crate::analysis::LibraryCost;
use crate::profile::{Unit, file_name};
use crate::source::Missing;
use crate::text::{counted, listed, percent};

/// With fewer, a share of 10% is uncertain by more than four points either way.
const FEW_SAMPLES: usize = 200;
const NOTABLE_CUT_STACKS: f64 = 0.02;
/// How many files or libraries a warning names.
const NAMES: usize = 4;

pub(super) fn collect(inputs: Inputs, functions: &[FunctionListing]) -> Vec<String> {
    let mut warnings = inputs.profile.recording.warnings.clone();
    warnings.extend(about_samples(inputs));
    warnings.extend(about_libraries(inputs));
    warnings.extend(about_sources(inputs, functions));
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
    let Inputs { profile, analysis, .. } = inputs;
    let (facts, mut warnings) = (&analysis.facts, Vec::new());
    let is_counted = profile.recording.unit == Unit::default();
    let samples = if is_counted { analysis.scale as usize } else { facts.sample_count };
    if facts.sample_count == 0 && facts.idle != 0.0 {
        warnings.push(
            "Every sample of this profile is idle or has no stack. Count them with --include-idle."
                .to_owned(),
        );
    } else if facts.sample_count == 0 {
        warnings.push("This profile has no samples.".to_owned());
    } else if samples < FEW_SAMPLES && (is_counted || profile.recording.timeless.is_none()) {
        warnings.push(format!(
            "With only {}, shares are rough. Record for longer or at a higher rate.",
            counted(samples, "sample")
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
    let cut = analysis.share(analysis.breakdown.cut_stacks);
    if cut > NOTABLE_CUT_STACKS {
        warnings.push(format!(
            "At least {} of the stacks seem to be cut short, so the totals of outer functions may be too low. Build with frame pointers, or record with deeper or DWARF stacks.",
            percent(cut)
        ));
    } else if !analysis.breakdown.has_callers && analysis.functions.len() > 1 {
        warnings.push(
            "The samples have no call stacks, so each total is just the self weight.".to_owned(),
        );
    }
    warnings
}

fn about_libraries(inputs: Inputs) -> Vec<String> {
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
                warnings.push(format!(
                    "No binary was used for {}: {}",
                    name(library),
                    libraries::why_missing(inputs, library.id)
                ));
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
                    causes.map(|cause| format!("{} lacks detail: {cause}.", name(library))),
                );
                lineless.extend(
                    (!binary.has_debug_info() && library.cost.own != 0.0).then_some(library),
                );
                codeless.extend((!binary.has_code()).then_some(library));
                unverified.extend((!binary.verified).then_some(library));
            }
        }
    }
    let mut warn = |libraries: &[&LibraryCost], problem: &str, remedy: &str| {
        let names: Vec<_> = libraries.iter().map(|library| name(library)).collect();
        let share = analysis.share(libraries.iter().map(|library| library.cost.own).sum());
        let share = if share == 0.0 {
            "callers only".to_owned()
        } else {
            format!("{} of the self weight", percent(share))
        };
        warnings.extend(
            (!names.is_empty())
                .then(|| format!("{problem} {} ({share}). {remedy}", listed(&names, NAMES))),
        );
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
        "Build with -g, or give a folder that holds it with --binaries DIR.",
    );
    warn(
        &unverified,
        "The profile has no id for",
        "The files were matched by name, and may be of another build.",
    );
    warnings
}

fn about_sources(inputs: Inputs, functions: &[FunctionListing]) -> Vec<String> {
    let Inputs { profile, analysis, sources, .. } = inputs;
    let (mut missing, mut doubts) = (BTreeMap::new(), BTreeMap::new());
    for (detail, function) in analysis.details.iter().zip(functions) {
        for (source, file) in function.files.iter().filter_map(|file| Some((file.source?, file))) {
            if let Some(doubt) = file.doubts.first() {
                doubts.entry(source).or_insert(doubt);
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
    let doubts = doubts.into_iter().map(|(source, doubt)| {
        format!(
            "{} does not seem to be the version that ran: {doubt}.",
            profile.source_path(source)
        )
    });
    let mut warnings = some_of(doubts.collect(), "other files also seem to differ from what ran.");
    let (absent, troubled): (Vec<_>, Vec<_>) = missing.into_iter().partition(|&(source, _)| {
        matches!(
            sources.load(profile, source),
            Err(Missing::NotFound | Missing::Forbidden | Missing::Unfetched { .. })
        )
    });
    let troubled = troubled
        .into_iter()
        .map(|(source, (_, why))| format!("No source for {}: {why}", profile.source_path(source)));
    warnings.extend(some_of(troubled.collect(), "other files are ambiguous or unreadable too."));
    let (forbidden, absent): (Vec<_>, Vec<_>) = absent
        .into_iter()
        .partition(|&(source, _)| matches!(sources.load(profile, source), Err(Missing::Forbidden)));
    if !forbidden.is_empty() {
        let paths: Vec<_> =
            forbidden.iter().map(|&(source, _)| profile.source_path(source)).collect();
        warnings.push(format!("Not quoted, because a profile may name only source code in trusted folders: {}. Allow a folder with --sources DIR.", listed(&paths, 2)));
    }
    let is_fetchable = |&(source, _): &(_, _)| {
        matches!(sources.load(profile, source), Err(Missing::Unfetched { unknown_host: None }))
    };
    let or_fetch = if absent.iter().any(is_fetchable) {
        ", or download them with --fetch-sources"
    } else {
        ""
    };
    let mut absent: Vec<_> = absent
        .into_iter()
        .map(|(source, (own, _))| (own, file_name(profile.source_path(source))))
        .collect();
    absent.sort_by(|a, b| b.0.total_cmp(&a.0));
    if !absent.is_empty() {
        let share = percent(analysis.share(absent.iter().map(|(own, _)| own).sum()));
        let names =
            Vec::from_iter(absent.iter().map(|&(_, name)| name).collect::<indexmap::IndexSet<_>>());
        warnings.push(format!("No source for {} ({share} of the self weight). Give a folder that holds the files with --sources DIR{or_fetch}.", listed(&names, NAMES)));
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
