//! What is wrong with a log: lines that cannot be read, and signs that several threads wrote it.

use crate::profile::{Diagnostic, DiagnosticKind, Phrase, Time, phrase};
use crate::read::fault::Result;
use crate::read::skipped::Skipped;

pub struct Damage {
    /// The number of the line that is being read.
    pub line: usize,
    /// Whether `profiler,end` has been read.
    pub has_ended: bool,
    samples: Skipped,
    other_lines: Skipped,
    skipped_lines: usize,
    latest_tick: Option<Time>,
    /// The first line that cannot follow those before it in one thread's log.
    seam: Option<usize>,
}

impl Damage {
    pub fn new() -> Self {
        let (samples, other_lines) = (Skipped::new("sample"), Skipped::new("line"));
        Self {
            line: 0,
            has_ended: false,
            samples,
            other_lines,
            skipped_lines: 0,
            latest_tick: None,
            seam: None,
        }
    }

    pub fn skip(&mut self, is_sample: bool, cause: Phrase) {
        let skipped = if is_sample { &mut self.samples } else { &mut self.other_lines };
        skipped.add(|| phrase!("line {} ({})", self.line, cause));
        self.skipped_lines += usize::from(!is_sample);
    }

    /// Logs that were joined with `cat` each start anew.
    pub fn see_start(&mut self) {
        (self.has_ended, self.latest_tick) = (false, None);
    }

    pub fn see_tick(&mut self, time: Time) {
        if self.has_ended || self.latest_tick.replace(time) > Some(time) {
            self.see_seam();
        }
    }

    pub fn see_end(&mut self) {
        if std::mem::replace(&mut self.has_ended, true) {
            self.see_seam();
        }
    }

    /// A Worker empties the file that it shares, and both threads then write at their own offsets.
    pub fn see_seam(&mut self) {
        self.seam.get_or_insert(self.line);
    }

    pub fn finish(self, samples: usize) -> Result<Vec<Diagnostic>> {
        let overwritten = self.seam.map(|line| {
            let problem = phrase!(
                "Several threads seem to have overwritten each other in this V8 log (see line {}), \
                 as a Worker does to the main thread under --no-logfile-per-isolate. Samples are \
                 lost, and the rest mix the threads, so the figures cannot be trusted.",
                line
            );
            Diagnostic::new(DiagnosticKind::Damage, problem).with_remedy(
                "Record without that flag, and give stillframe every isolate-*.log of the run.",
            )
        });
        let lines = self.other_lines.finish(self.line - self.skipped_lines)?;
        Ok([overwritten, self.samples.finish(samples)?, lines].into_iter().flatten().collect())
    }
}
