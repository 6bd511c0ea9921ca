//! The command line.

pub mod allocator;
mod interrupt;
pub mod status;

use clap::{CommandFactory, Parser};
use clap_complete::Shell;
use stillframe::Options;

const EXAMPLES: &str = "\
Examples:
  stillframe profile.json.gz --binaries target/release --sources . -o report.html
  stillframe firefox.json --sources site --thread 'Web Content' --range 1500..4000
  stillframe new/*.data --runs --baseline old/ --fail-on-slowdown 2 -o report.html --markdown -

Exit status: 0 report written, 1 failure, 2 wrong usage, 3 report written and the gate failed.";

/// Turns a sampling profile into a self-contained HTML report
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, max_term_width = 100)]
pub struct Cli {
    #[command(flatten)]
    pub options: Options,

    /// Open the report in the default browser
    #[arg(long, help_heading = "Output")]
    pub open: bool,
    /// Print nothing but errors and what fails a gate
    #[arg(short, long, help_heading = "Output")]
    pub quiet: bool,

    /// Print completions for a shell
    #[arg(long, value_name = "SHELL", exclusive = true, help_heading = "About")]
    completions: Option<Shell>,
    /// Print the man page
    #[arg(long, exclusive = true, help_heading = "About")]
    man: bool,
    /// Print the licences of stillframe and of its syntax definitions
    #[arg(long, exclusive = true, help_heading = "About")]
    licenses: bool,
}

impl Cli {
    /// What to print instead of making a report.
    pub fn about(&self) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        if let Some(shell) = self.completions {
            clap_complete::generate(shell, &mut Self::command(), env!("CARGO_PKG_NAME"), &mut text);
        } else if self.man {
            clap_mangen::Man::new(Self::command()).render(&mut text).ok()?;
        } else if self.licenses {
            let syntaxes = two_face::acknowledgement::listing();
            text.extend(
                format!("stillframe is licensed under {}.\n", env!("CARGO_PKG_LICENSE")).bytes(),
            );
            for licence in syntaxes.for_syntaxes() {
                text.extend(
                    format!("\n==== {} ====\n{}\n", licence.rel_path.display(), licence.text)
                        .bytes(),
                );
            }
        }
        (!text.is_empty()).then_some(text)
    }
}
