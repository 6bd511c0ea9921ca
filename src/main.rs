//! Arguments in, progress and exit status out.

mod cli;

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use console::Color;
use stillframe::Error;

use crate::cli::status::Status;

const FAILURE: u8 = 1;
const WRONG_USAGE: u8 = 2;
const GATE_FAILED: u8 = 3;

fn main() -> ExitCode {
    cli::allocator::configure();
    let cli = cli::Cli::parse();
    if let Some(text) = cli.about() {
        return if std::io::stdout().write_all(&text).is_ok() {
            ExitCode::SUCCESS
        } else {
            ExitCode::from(FAILURE)
        };
    }
    let cli::Flags { mut options, open, quiet } = cli.into_flags();
    let status = Status::start(quiet);
    let listener = status.clone();
    options.progress = Some(Arc::new(move |progress| listener.report(progress)));
    options.is_interrupted = Some(Arc::new(|| cli::interrupt::pending().is_some()));
    let result = stillframe::generate(&options);
    status.finish();
    let outcome = match result {
        Ok(outcome) => outcome,
        Err(error) => {
            // An error may list names from the profile, one to a line. The bar before each keeps a CI
            // system from taking a name for a command.
            let lines: Vec<_> = error.to_string().split('\n').map(one_line).collect();
            print_labelled("error:", Color::Red, &lines.join("\n  |"));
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
        for warning in outcome.warnings.iter().chain(&unopened) {
            say("warning:", Color::Yellow, warning);
        }
    }
    if !quiet || outcome.is_too_slow {
        let (label, colour) = match outcome.is_too_slow {
            true => ("slowdown:", Color::Red),
            false => ("verdict:", Color::Cyan),
        };
        outcome.verdict.iter().for_each(|verdict| say(label, colour, verdict));
        outcome.method.iter().for_each(|sentence| say("method:", Color::Cyan, sentence));
        outcome.benchmarks.iter().for_each(|row| say("benchmark:", Color::Cyan, row));
        outcome.causes.iter().for_each(|cause| say("cause:", colour, cause));
        outcome.gate.iter().for_each(|sentence| say("gate:", colour, sentence));
    }
    outcome.regressions.iter().for_each(|regression| say("regression:", Color::Red, regression));
    if !quiet {
        outcome
            .recordings
            .iter()
            .for_each(|it| say("Recorded", Color::Green, &format!("into {}", it.display())));
        say("Wrote", Color::Green, &outcome);
    }
    if outcome.gate_failed() { ExitCode::from(GATE_FAILED) } else { ExitCode::SUCCESS }
}

fn say(label: &str, colour: Color, message: &dyn Display) {
    print_labelled(label, colour, &one_line(&message.to_string()));
}

/// Terminals obey control characters, and CI systems obey commands at the start of a line.
fn one_line(text: &str) -> String {
    let shown = |c: char| match c {
        '\0'..' ' => char::from_u32('␀' as u32 + c as u32).unwrap_or(c),
        // Line and paragraph separators, and the controls of text direction.
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.chars().map(shown).collect()
}

/// Unlike `eprintln!`, this does not panic when standard error is closed.
fn print_labelled(label: &str, colour: Color, message: &str) {
    let label = console::style(label).for_stderr().bold().fg(colour);
    let _ = writeln!(std::io::stderr(), "{label} {message}");
}
