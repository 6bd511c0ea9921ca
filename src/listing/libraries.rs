//! What was found for each library, and what to do about what was not.

use std::path::PathBuf;

use super::Inputs;
use crate::analysis::Detail;
use crate::binary::{Binary, Search};
use crate::profile::{FunctionKind, LibraryId};
use crate::text::listed;

pub struct LibraryStatus {
    pub is_complete: bool,
    /// What was found and where, or what was tried and what to do next.
    pub text: String,
}

pub(super) const KERNEL_REMEDY: &str = "Its functions are named only if the report is made under the same \
     kernel, from a perf.data with build ids.";

/// No folder of the user's program will hold these.
pub(super) fn is_kernel(library: &str) -> bool {
    library.starts_with("[kernel") || matches!(library, "[vdso]" | "[vsyscall]" | "linux-vdso.so.1")
}

pub(super) fn status(inputs: Inputs, id: LibraryId) -> LibraryStatus {
    let (library, search) = (&inputs.profile.libraries[id], &inputs.binaries[id]);
    let Some(binary) = &search.binary else {
        return LibraryStatus { is_complete: false, text: why_missing(inputs, id) };
    };
    let files: Vec<_> = binary.files.iter().map(|path| path.display().to_string()).collect();
    let mut text = match (binary.has_code(), binary.has_debug_info()) {
        (true, true) => format!("Code, names and lines from {}.", listed(&files, 3)),
        (true, false) => format!(
            "Code and names from {}, which has no debug information. Give a folder that holds it with --binaries DIR, or build with -g.",
            listed(&files, 3)
        ),
        (false, has_lines) => format!(
            "{} from {}, which has no machine code. Give a folder that holds {} with --binaries DIR.",
            if has_lines { "Names and lines" } else { "Names" },
            listed(&files, 3),
            library.name
        ),
    };
    if !binary.verified {
        text += " The profile has no id for it, so only the name was matched.";
    }
    let damage = binary.damage();
    if let Some(damage) = &damage {
        text += &format!(" But {damage}.");
    }
    if search.servers.supplied {
        text += " The files in the cache came from a server.";
    }
    if !binary.has_code() || !binary.has_debug_info() {
        text.extend(refusals(search).map(|refusals| format!(" {refusals}.")));
        text += &about_servers(search);
    }
    LibraryStatus {
        is_complete: binary.has_code()
            && binary.has_debug_info()
            && binary.verified
            && damage.is_none(),
        text,
    }
}

pub(super) fn why_missing(inputs: Inputs, id: LibraryId) -> String {
    let library = &inputs.profile.libraries[id];
    let build = library.code_id.as_ref().or(library.breakpad_id.as_ref());
    let build = build.map(|id| format!(" with id {id}")).unwrap_or_default();
    match &inputs.binaries[id] {
        Search { was_sought: false, .. } => {
            "The profile has no usable addresses for it.".to_owned()
        }
        _ if is_kernel(&library.name) => format!("This is the kernel's code. {KERNEL_REMEDY}"),
        search => {
            let tried = refusals(search).unwrap_or_else(|| match library.path.as_str() {
                "" => "Not found beside the profile or under --binaries".to_owned(),
                path => format!("Not found at {path}, beside the profile or under --binaries"),
            });
            format!(
                "{tried}. Give a folder that holds the build{build} with --binaries DIR.{}",
                if build.is_empty() { String::new() } else { about_servers(search) }
            )
        }
    }
}

/// The files of the right name that were not used, and why.
pub(super) fn refusals(search: &Search) -> Option<String> {
    let reason = |(path, refusal): &(PathBuf, _)| format!("{} is {refusal}", path.display());
    let reasons: Vec<_> = search.refused.iter().map(reason).collect();
    (!reasons.is_empty()).then(|| listed(&reasons, 3))
}

/// What the servers answered, or how to ask one. Each sentence has a space before it.
fn about_servers(search: &Search) -> String {
    let (lacking, mut failures) = (&search.servers.lacking, search.servers.failures.clone());
    failures.dedup();
    let mut text: String = failures.iter().map(|failure| format!(" {failure}.")).collect();
    if !lacking.is_empty() {
        text += &format!(" Asked in vain: {}.", listed(lacking, 3));
    }
    if text.is_empty() && !search.servers.supplied {
        text += " A server may have it: --symbol-server URL or --debuginfod URL.";
    }
    text
}

fn library_of<'a>(
    inputs: Inputs<'a>,
    detail: &Detail,
) -> Option<(LibraryId, &'a str, Option<&'a Binary>)> {
    let hottest = detail.symbols.first().map(|&(symbol, _)| inputs.profile.symbols[symbol].library);
    let id = hottest.or(inputs.profile.functions[detail.function].library)?;
    Some((id, &inputs.profile.libraries[id].name, inputs.binaries[id].binary.as_ref()))
}

/// `None` for code that never had a binary, such as a script or a label.
pub(super) fn why_no_assembly(inputs: Inputs, detail: &Detail) -> Option<String> {
    let (id, name, binary) = library_of(inputs, detail)?;
    Some(match binary {
        None => format!("No assembly, for want of {name}. {}", why_missing(inputs, id)),
        Some(binary) if !binary.has_code() => format!(
            "No assembly: only the debug information of {name} was found. Give a folder that holds the binary too with --binaries DIR."
        ),
        Some(_) if detail.symbols.is_empty() => format!(
            "No assembly: no symbol of {name} covers this address. Give a folder that holds its debug information with --binaries DIR."
        ),
        Some(_) => format!(
            "No assembly: the code of {name} is for an architecture that cannot be disassembled."
        ),
    })
}

pub(super) fn why_no_lines(inputs: Inputs, detail: &Detail) -> String {
    let function = inputs.profile.functions[detail.function];
    match library_of(inputs, detail) {
        Some((_, name, None)) => format!("No source: lines come from the debug information of {name}. Give a folder that holds it with --binaries DIR."),
        Some((_, name, Some(_))) => format!("No source: the debug information of {name} is missing or has no lines here. Build with -g, or give a folder that holds it with --binaries DIR."),
        None if function.kind == FunctionKind::Unnamed => "No source: this address lies in no known library. It is probably code that a JIT generated.".to_owned(),
        None => "No source: the profile gives neither lines nor addresses for this function.".to_owned(),
    }
}
