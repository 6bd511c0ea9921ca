//! Chooses one of a file's events or sample types.

use super::fault::{Result, bail};
use crate::profile::{Phrase, Value, phrase};
use crate::text::listed;

const MOST_NAMED: usize = 20;

pub struct Choice {
    pub index: usize,
    /// Names the others, if there are any.
    pub note: Option<Phrase>,
}

/// `wanted` may leave out what follows a colon, such as the `:u` of `cycles:u`.
pub fn choose(names: &[&str], default: usize, wanted: Option<&str>) -> Result<Choice> {
    let index = wanted.map_or(Ok(default), |wanted| find(names, wanted))?;
    let others: Vec<_> = names.iter().filter(|&&name| name != names[index]).collect();
    let note = (!others.is_empty()).then(|| {
        phrase!(
            "This report counts {}. The profile also has {}; choose with --event NAME.",
            Value::name(names[index]),
            Value::list(others.into_iter().map(|it| Value::name(*it)), MOST_NAMED)
        )
    });
    Ok(Choice { index, note })
}

fn find(names: &[&str], wanted: &str) -> Result<usize> {
    if let Some(index) = names.iter().position(|&name| name == wanted) {
        return Ok(index);
    }
    let is_near =
        |name: &str| name.strip_prefix(wanted).is_some_and(|rest| rest.starts_with([':', '/']));
    let near: Vec<_> = (0..names.len()).filter(|&index| is_near(names[index])).collect();
    let choices = listed(names, MOST_NAMED);
    match near[..] {
        [index] => Ok(index),
        [] => bail!("it has no samples of an event named `{wanted}`. The choices are {choices}"),
        _ => bail!("`{wanted}` fits several of its events. The choices are {choices}"),
    }
}
