//! Turns a tree whose nodes come in any order into stacks.

use crate::profile::{Frame, Profile, StackId};
use crate::read::fault::{Result, bail};

/// The stack of each node. `frame` gives none for a node that stands for no call.
pub fn stacks(
    parents: &[Option<usize>],
    id: impl Fn(usize) -> String,
    mut frame: impl FnMut(usize, &mut Profile) -> Result<Option<Frame>>,
    profile: &mut Profile,
) -> Result<Vec<Option<StackId>>> {
    let rows = parents.len();
    let (mut stacks, mut is_done, mut path) = (vec![None; rows], vec![false; rows], Vec::new());
    for row in 0..rows {
        let ancestry = std::iter::successors(Some(row), |&row| parents[row]);
        path.extend(ancestry.take_while(|&row| !is_done[row]).take(rows + 1));
        if path.len() > rows {
            bail!("the callers of node {} form a cycle", id(row));
        }
        while let Some(row) = path.pop() {
            is_done[row] = true;
            let frame = frame(row, profile)?.map(|frame| profile.add_frame(frame));
            stacks[row] = profile.stacks.extend(parents[row].and_then(|row| stacks[row]), frame);
        }
    }
    Ok(stacks)
}
