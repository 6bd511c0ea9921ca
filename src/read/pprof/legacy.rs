//! The formats that pprof had before protocol buffers, and that only it can convert.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::profile::Recording;
use crate::read::Job;
use crate::read::fault::{Result, bail};
use crate::read::lines::head_lines;

/// jemalloc's heap profiles derive from gperftools', but only its own copy of pprof reads them.
const JEMALLOC: &[u8] = b"heap_v2/";

static FIRST_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let headers = [
        r"heap profile: *\d+: *\d+ *\[",
        r"\S+ profile: total \d+$",
        r"--- (contention|mutex):",
        r"--- (contentionz|heapz|threadz) \d+ ---",
        r"--- Thread [[:xdigit:]]+ \(name: ",
    ];
    Regex::new(&format!("^(?:{})", headers.join("|"))).expect("the pattern is valid")
});

pub fn recognises(head: &[u8]) -> bool {
    head.starts_with(JEMALLOC) || head_lines(head).next().is_some_and(|it| FIRST_LINE.is_match(it))
}

pub fn refuse(job: Job) -> Result<Recording> {
    let path = job.path.display();
    if job.input.text_head()?.starts_with(JEMALLOC) {
        bail!(
            "this is a heap profile of jemalloc. Convert it with \
             `jeprof --collapsed PROGRAM {path} > heap.folded`"
        );
    }
    bail!(
        "this is one of pprof's legacy formats. Convert it with \
         `go tool pprof -proto -output=profile.pb.gz PROGRAM {path}`"
    )
}
