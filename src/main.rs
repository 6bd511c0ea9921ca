//! Arguments in, progress and exit status out.

mod cli;

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use anstyle::{AnsiColor, Style};
use clap::Parser;
use stillframe::Error;

use crate::cli::status::Status;

/// A report is millions of small strings, and the system's allocator takes a tenth of the run for them.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const FAILURE: u8 = 1;
const WRONG_USAGE: u8 = 2;
const GATE_FAILED: u8 = 3;

fn main() -> ExitCode {
    let cli = cli::Cli::parse();
    if let Some(text) = cli.about() {
        return if std::io::stdout().write_all(&text).is_ok() {
            ExitCode::SUCCESS
        } else {
            ExitCode::from(FAILURE)
        };
    }
    let (quiet, open) = (cli.quiet, cli.open);
    let mut options = cli.options;
    let status = Status::start(quiet);
    let listener = status.clone();
    options.progress = Some(Arc::new(move |progress| listener.report(progress)));
    let result = stillframe::generate(&options);
    status.finish();
    let outcome = match result {
        Ok(outcome) => outcome,
        Err(error) => {
            say("error:", AnsiColor::Red, &error);
            return ExitCode::from(if matches!(error, Error::Usage(_)) {
                WRONG_USAGE
            } else {
                FAILURE
            });
        }
    };
    let unopened = open.then(|| opener::open_browser(&outcome.index).err()).flatten();
    if !quiet {
        let unopened = unopened.map(|error| format!("The browser could not be started: {error}."));
        outcome
            .warnings
            .iter()
            .chain(&unopened)
            .for_each(|warning| say("warning:", AnsiColor::Yellow, warning));
    }
    if !quiet || outcome.is_too_slow {
        let (label, colour) = match outcome.is_too_slow {
            true => ("slowdown:", AnsiColor::Red),
            false => ("verdict:", AnsiColor::Cyan),
        };
        outcome.verdict.iter().for_each(|verdict| say(label, colour, verdict));
        outcome.causes.iter().for_each(|cause| say("cause:", colour, cause));
    }
    outcome
        .regressions
        .iter()
        .for_each(|regression| say("regression:", AnsiColor::Red, regression));
    if !quiet {
        say("Wrote", AnsiColor::Green, &outcome);
    }
    if outcome.gate_failed() { ExitCode::from(GATE_FAILED) } else { ExitCode::SUCCESS }
}

/// Unlike `eprintln!`, this does not panic when standard error is closed.
fn say(label: &str, colour: AnsiColor, message: &dyn Display) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    let _ = writeln!(anstream::stderr(), "{style}{label}{style:#} {message}");
}
