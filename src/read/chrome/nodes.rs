//! The call tree of a V8 CPU profile.

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::profile::{CategoryRole, Frame, Position, Profile, ScriptPlace, StackId};
use crate::read::fault::{Fault, Result, bail};
use crate::read::json::{Number, Scalar};
use crate::read::limits;

#[derive(Clone, Copy, Deserialize, PartialEq, Eq, Hash)]
#[serde(try_from = "f64")]
pub struct NodeId(i64);

/// Tools that rewrite JSON can turn `1` into `1.0`.
impl TryFrom<f64> for NodeId {
    type Error = Fault;

    fn try_from(number: f64) -> Result<Self> {
        if number as i64 as f64 != number {
            bail!("{number:e} is not a possible id of a node");
        }
        Ok(Self(number as i64))
    }
}

/// A `.cpuprofile` lists each node's children, and a trace names its parent.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    id: NodeId,
    call_frame: CallFrame,
    parent: Option<NodeId>,
    children: Option<Vec<NodeId>>,
    #[serde(default)]
    pub hit_count: Number,
    pub position_ticks: Option<Vec<LineTicks>>,
}

/// Where the function is defined. Unlike all other lines here, these count from 0.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CallFrame {
    function_name: Scalar,
    url: Scalar,
    line_number: Number,
    column_number: Number,
}

#[derive(Deserialize)]
pub struct LineTicks {
    pub line: Number,
    ticks: f64,
}

impl LineTicks {
    pub fn count(&self) -> f64 {
        self.ticks.clamp(0.0, limits::WEIGHT)
    }
}

pub struct CallTree {
    rows: FxHashMap<NodeId, usize>,
    /// For each node. The `(root)` has none.
    stacks: Vec<Option<StackId>>,
}

impl CallTree {
    pub fn new(nodes: &[Node], profile: &mut Profile) -> Result<Self> {
        let mut tree = Self { rows: FxHashMap::default(), stacks: vec![None; nodes.len()] };
        for (row, node) in nodes.iter().enumerate() {
            if tree.rows.insert(node.id, row).is_some() {
                bail!("it has node {} twice", node.id.0);
            }
        }
        let parents = tree.parents(nodes)?;
        let (mut is_done, mut path) = (vec![false; nodes.len()], Vec::new());
        for row in 0..nodes.len() {
            let ancestry = std::iter::successors(Some(row), |&row| parents[row]);
            path.extend(ancestry.take_while(|&row| !is_done[row]).take(nodes.len() + 1));
            if path.len() > nodes.len() {
                bail!("the callers of node {} form a cycle", nodes[row].id.0);
            }
            while let Some(row) = path.pop() {
                let raw = &nodes[row].call_frame;
                is_done[row] = true;
                if parents[row].is_some() || raw.function_name.text() != Some("(root)") {
                    let frame = raw.frame(profile)?;
                    let (caller, frame) =
                        (parents[row].and_then(|row| tree.stacks[row]), profile.add_frame(frame));
                    tree.stacks[row] = Some(profile.stacks.child(caller, frame));
                }
            }
        }
        Ok(tree)
    }

    fn parents(&self, nodes: &[Node]) -> Result<Vec<Option<usize>>> {
        let parents = nodes.iter().map(|node| node.parent.map(|id| self.row(id)).transpose());
        let mut parents = parents.collect::<Result<Vec<_>>>()?;
        for (row, node) in nodes.iter().enumerate() {
            for &child in node.children.iter().flatten() {
                if parents[self.row(child)?].replace(row).is_some_and(|other| other != row) {
                    bail!("node {} has two parents", child.0);
                }
            }
        }
        Ok(parents)
    }

    pub fn row(&self, id: NodeId) -> Result<usize> {
        let missing = || Fault(format!("it refers to node {}, which is missing", id.0));
        self.rows.get(&id).copied().ok_or_else(missing)
    }

    /// A node's stack, with the line that its leaf was executing.
    pub fn stack(&self, row: usize, line: Option<u32>, profile: &mut Profile) -> Option<StackId> {
        let stack = self.stacks[row]?;
        let leaf = profile.frames[profile.stacks.key(stack)];
        if line.is_none() || leaf.position.source.is_none() {
            return Some(stack);
        }
        let position = Position::new(leaf.position.source, line, None);
        // V8 counts a hit on the function's own line whenever its code has no position.
        let position_assumed = line == profile.functions[leaf.function].definition.line;
        let leaf = profile.add_frame(Frame { position, position_assumed, ..leaf });
        Some(profile.stacks.child(profile.stacks.parent(stack), leaf))
    }
}

impl CallFrame {
    fn frame(&self, profile: &mut Profile) -> Result<Frame> {
        let [name, url] = [&self.function_name, &self.url].map(|it| it.text().unwrap_or_default());
        limits::check_name(name.as_bytes())?;
        let [line, column] =
            [self.line_number, self.column_number].map(|number| number.small()?.checked_add(1));
        let is_script = !url.is_empty() || line.is_some() || name.is_empty();
        let (category, role) = match name {
            _ if is_script => ("JavaScript", CategoryRole::Other),
            "(idle)" => ("Idle", CategoryRole::Idle),
            "(garbage collector)" => ("Garbage collection", CategoryRole::GarbageCollection),
            "(program)" => ("Other", CategoryRole::Other),
            _ => ("Builtins and runtime", CategoryRole::Other),
        };
        let mut frame = match is_script {
            true => Frame::of(ScriptPlace { name, url, line, column }.add_to(profile)),
            false => profile.label_frame(name),
        };
        frame.position.source = profile.functions[frame.function].definition.source;
        frame.category = Some(profile.add_category(category, role));
        Ok(frame)
    }
}
