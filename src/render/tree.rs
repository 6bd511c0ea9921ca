//! Call trees as nested lists, which fold without script.

use askama::Template;

use super::conduits::is_runtime;
use super::context::{Context, Share};
use super::links::Page;
use super::markup::Markup;
use crate::analysis::{CallTree, Cost, NodeKind, TreeNode};
use crate::profile::{FunctionId, Position};
use crate::text::counted;

#[derive(Template)]
#[template(path = "tree_page.html")]
struct TreePage<'a> {
    context: Context<'a>,
    is_top_down: bool,
    tree: Markup,
}

#[derive(Template)]
#[template(path = "tree.html")]
struct TreeView {
    has_self: bool,
    nodes: Vec<Node>,
}

struct Node {
    total: String,
    share: Share,
    own: String,
    function: Option<Markup>,
    remark: Option<String>,
    place: Option<Markup>,
    is_runtime: bool,
    has_children: bool,
    is_open: bool,
    /// How many enclosing lists end after it.
    closes: usize,
}

pub struct TreeStyle<'a> {
    /// What shares are shares of.
    pub whole: f64,
    pub has_self: bool,
    /// Nodes with at least this share start open, down to this depth.
    pub opens: (f64, usize),
    /// The line to link to, for a function under a parent (`None` at the top).
    pub line: &'a dyn Fn(FunctionId, Option<FunctionId>) -> Option<(FunctionId, Position)>,
}

pub fn page(context: Context) -> Markup {
    let (analysis, is_top_down) = (context.report.analysis, context.page == Page::TopDown);
    let (tree, opens) =
        if is_top_down { (&analysis.top_down, (0.1, 40)) } else { (&analysis.bottom_up, (0.2, 2)) };
    let style =
        TreeStyle { whole: analysis.scale, has_self: is_top_down, opens, line: &|_, _| None };
    Markup::of(&TreePage {
        context,
        is_top_down,
        tree: render(
            context,
            &pruned(tree, context.plan.tree_nodes).into_iter().map(|(_, node)| node).collect(),
            &style,
        ),
    })
}

/// A whole-profile tree with at most `most` functions, each node with its index in the original.
/// The others join their parent's remainder, so the sums still hold.
pub fn pruned(tree: &CallTree, most: usize) -> Vec<(usize, TreeNode)> {
    let is_function = |node: &TreeNode| matches!(node.kind, NodeKind::Function(_));
    let mut by_weight: Vec<usize> =
        (0..tree.len()).filter(|&index| is_function(&tree[index])).collect();
    // The sort is stable, so a parent comes before a child of equal weight.
    by_weight.sort_by(|&a, &b| tree[b].cost.total.abs().total_cmp(&tree[a].cost.total.abs()));
    let mut is_kept = vec![false; tree.len()];
    by_weight.into_iter().take(most).for_each(|index| is_kept[index] = true);
    let mut kept: Vec<(usize, TreeNode)> = Vec::new();
    let mut skipped_depth = usize::MAX;
    for (index, &node) in tree.iter().enumerate() {
        if node.depth > skipped_depth {
            continue;
        }
        skipped_depth = if is_kept[index] { usize::MAX } else { node.depth };
        let count = match node.kind {
            NodeKind::Remainder(count) => count,
            NodeKind::Function(_) if !is_kept[index] => 1,
            _ => 0,
        };
        // Siblings come heaviest first, so those to fold are neighbours.
        match kept.last_mut() {
            _ if count == 0 => kept.push((index, node)),
            Some((_, TreeNode { depth, kind: NodeKind::Remainder(folded), cost }))
                if *depth == node.depth =>
            {
                *folded += count;
                cost.total += node.cost.total;
            }
            _ => kept.push((
                index,
                TreeNode {
                    kind: NodeKind::Remainder(count),
                    cost: Cost { own: 0.0, ..node.cost },
                    ..node
                },
            )),
        }
    }
    kept
}

pub fn render(context: Context, tree: &CallTree, style: &TreeStyle) -> Markup {
    let mut path: Vec<Option<FunctionId>> = Vec::new();
    let nodes = tree.iter().enumerate().map(|(index, node)| {
        let (function, remark) = match node.kind {
            NodeKind::Function(function) => (Some(function), None),
            NodeKind::Recursion(function) => (Some(function), Some("recursion".to_owned())),
            NodeKind::Remainder(count) => (None, Some(counted(count, "smaller function"))),
            NodeKind::StackRoot => (None, Some("no caller recorded".to_owned())),
        };
        path.truncate(node.depth);
        let line =
            function.and_then(|function| (style.line)(function, path.last().copied().flatten()));
        let line = line.filter(|(_, line)| line.line.is_some());
        path.push(function);
        let (next_depth, share) =
            (tree.get(index + 1).map_or(0, |next| next.depth), node.cost.total / style.whole);
        // A caller's name leads to the line of its call.
        let own_line = line
            .filter(|&(owner, _)| Some(owner) == function)
            .map(|(_, line)| line)
            .unwrap_or_default();
        Node {
            total: context.weight(node.cost.total),
            share: Share::new(share),
            own: context.gutter(node.cost).own,
            function: function.map(|function| context.function_link_at(function, own_line)),
            remark,
            place: line.map(|(owner, line)| context.line_link(owner, line)),
            is_runtime: function.is_some_and(|it| is_runtime(context.report.profile, it)),
            has_children: next_depth > node.depth,
            is_open: share.abs() >= style.opens.0 && node.depth < style.opens.1,
            closes: node.depth.saturating_sub(next_depth),
        }
    });
    Markup::of(&TreeView { has_self: style.has_self, nodes: nodes.collect() })
}
