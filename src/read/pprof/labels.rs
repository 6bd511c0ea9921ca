//! The labels of samples: text, or a number with a unit.

use rustc_hash::FxHashMap;

use super::messages::{self, Tables};
use crate::profile::{Label, LabelSetId, Profile};
use crate::read::fault::{Result, bail};
use crate::read::limits;

#[derive(Default)]
pub struct Labels(FxHashMap<messages::Label, Label>);

impl Labels {
    pub fn add(
        &mut self,
        labels: &[messages::Label],
        tables: &Tables,
        profile: &mut Profile,
    ) -> Result<Option<LabelSetId>> {
        /// Each number repeats its unit, so a long one would multiply the file's size.
        const LONGEST_UNIT: usize = 40;
        if labels.len() > limits::LABELS {
            bail!("it passes the limit on labels ({})", limits::LABELS);
        }
        let mut label = |&raw: &messages::Label| {
            if let Some(&known) = self.0.get(&raw) {
                return Ok(known);
            }
            let value = match raw {
                messages::Label { text: 1.., .. } => tables.string(raw.text)?.into_owned(),
                _ => {
                    let unit = tables.string(raw.unit)?;
                    let unit = crate::text::abridged(&unit, LONGEST_UNIT);
                    format!("{} {unit}", raw.number).trim_end().to_owned()
                }
            };
            let label = profile.label(&tables.string(raw.key)?, &value);
            self.0.insert(raw, label);
            Ok(label)
        };
        // As in pprof, a label with neither text nor a number nor a unit is none.
        let labels = labels.iter().filter(|it| (it.text, it.number, it.unit) != (0, 0, 0));
        let labels = labels.map(&mut label).collect::<Result<_>>()?;
        Ok(profile.add_labels(labels))
    }
}
