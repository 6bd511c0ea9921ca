//! Assigns the numbers of `--work` to the runs.

use crate::error::Error;
use crate::options::Options;
use crate::text::counted;

/// The number of operations in each run. Both lists are empty without `--work`.
pub struct Work {
    pub current: Vec<f64>,
    /// Of the baseline's profiles. A summary records its own.
    pub baseline: Vec<f64>,
}

impl Work {
    pub fn new(options: &Options, baseline_profiles: usize) -> Result<Self, Error> {
        let runs = if options.runs { options.profiles.len() } else { 1 };
        let (current, baseline) = match &options.work[..] {
            [] => Default::default(),
            &[all] => (vec![all; runs], vec![all; baseline_profiles]),
            each if each.len() == runs + baseline_profiles => {
                (each[..runs].into(), each[runs..].into())
            }
            each => {
                let of_baseline = match baseline_profiles {
                    0 => String::new(),
                    count => format!(" and then {} of the baseline", counted(count, "profile")),
                };
                return Err(Error::Usage(format!(
                    "--work has {} numbers. It takes one for all runs, or one each for {}{of_baseline}",
                    each.len(),
                    counted(runs, "run")
                )));
            }
        };
        Ok(Self { current, baseline })
    }
}
