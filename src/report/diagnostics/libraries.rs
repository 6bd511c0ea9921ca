//! Binaries and debug information that are missing, refused or damaged.

use super::wording::{NEGLIGIBLE, lacking};
use crate::analysis::LibraryCost;
use crate::profile::DiagnosticKind::{DoubtfulBinary, NoAssembly, NoDebugInfo, NoSymbols};
use crate::profile::{Diagnostic, Phrase, Value, phrase};
use crate::report::libraries::{KERNEL_REMEDY, is_kernel, refusals, why_missing};
use crate::report::listing::Inputs;

const NOTABLE_CALLERS: f64 = 0.01;

pub fn check(Inputs { profile, analysis, binaries, .. }: Inputs) -> Vec<Diagnostic> {
    let [mut kernel, mut unnamed, mut codeless, mut lineless, mut unverified]: [Vec<&LibraryCost>;
        5] = Default::default();
    let mut found = Vec::new();
    for cost in analysis.breakdown.libraries.iter().filter(|cost| binaries[cost.id].was_sought) {
        let (library, search) = (&profile.libraries[cost.id], &binaries[cost.id]);
        let name = || Value::name(&library.name);
        let doubt = |problem| Diagnostic::new(DoubtfulBinary, problem).about([&library.name]);
        match &search.binary {
            None if !search.refused.is_empty() => {
                let why = why_missing(library, search);
                found.push(doubt(phrase!("No binary was used for {}: {}", name(), why)));
            }
            None if is_kernel(&library.name) => {
                kernel.extend((cost.unnamed.own != 0.0).then_some(cost))
            }
            None if cost.unnamed.total != 0.0 => unnamed.push(cost),
            None => codeless.push(cost),
            Some(binary) => {
                let is_partial = !binary.has_debug_info() || !binary.has_code();
                let refused = if is_partial { refusals(search) } else { None };
                let causes = binary.damage().map(Value::quote).into_iter().chain(refused);
                found.extend(causes.map(|it| doubt(phrase!("{} lacks detail: {}.", name(), it))));
                lineless.extend((!binary.has_debug_info() && cost.cost.own != 0.0).then_some(cost));
                codeless.extend((!binary.has_code()).then_some(cost));
                unverified.extend((!binary.verified).then_some(cost));
            }
        }
    }
    let give_folder = Phrase::from("Give a folder that holds the binaries with --binaries DIR.");
    let build = "If the code is yours, build it with -g. Or supply it with --binaries DIR, --debuginfod URL or --symbol-server URL.";
    let by_name = "The files were matched by name, and may be of another build.";
    for (mut libraries, kind, problem, remedy) in [
        (
            kernel,
            NoSymbols,
            "No symbols for",
            phrase!("That is the kernel's code. {}", KERNEL_REMEDY),
        ),
        (unnamed, NoSymbols, "No symbols for", give_folder.clone()),
        (codeless, NoAssembly, "No assembly for", give_folder),
        (lineless, NoDebugInfo, "No debug information for", build.into()),
        (unverified, DoubtfulBinary, "The profile has no id for", by_name.into()),
    ] {
        // Tiny libraries get no warning. The index's table of libraries still says what they lack.
        libraries.retain(|it| analysis.share(it.cost.total).abs() >= NEGLIGIBLE);
        let names = libraries.iter().map(|it| profile.libraries[it.id].name.as_str()).collect();
        let share = analysis.share(libraries.iter().map(|it| it.cost.own).sum());
        // Callers without names spoil the trees, even where a stray sample has struck in one of them.
        let is_in_trees =
            libraries.iter().any(|it| analysis.share(it.unnamed.total) >= NOTABLE_CALLERS);
        let share = if is_in_trees && share.abs() < NEGLIGIBLE { 0.0 } else { share };
        found.extend(lacking(kind, problem, names, share, remedy));
    }
    found
}
