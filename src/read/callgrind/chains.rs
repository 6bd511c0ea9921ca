//! The callers that Callgrind puts after a function's name: `grind'sift'main`.
//!
//! A chain has only names. The records of calls tell which function each is, and from where it
//! called. Where they allow several answers, the frame says no more than what all have in common.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::frames::Frames;
use super::parse::{ContextId, Costs, Place};
use crate::profile::{Id, Profile, StackId, ids};
use crate::read::allowance::Allowance;
use crate::read::fault::Result;
use crate::read::limits;

ids!(ChainId);

/// A function's name, and the chain of its caller.
type Link<'a> = (&'a str, Option<ChainId>);

/// What all the calls that can have led to a callee have in common. `None` if not even the function.
type Site = Option<Place>;

pub struct Chains<'a> {
    costs: &'a Costs,
    links: IndexSet<Link<'a>, FxBuildHasher>,
    /// By the index of the name.
    of_name: FxHashMap<usize, ChainId>,
    sites: FxHashMap<ChainId, Site>,
    /// By the names of callee and caller, for a caller whose own callers the chain has lost.
    sites_of_pairs: FxHashMap<(&'a str, &'a str), Site>,
    /// Whether a call shows that the chain goes on further than its name does.
    is_cut: Vec<bool>,
    /// The stack of a chain's callers, by the chain and whether it is the rest of a cut one.
    stacks: FxHashMap<(ChainId, bool), StackId>,
    /// How many functions the longest chain has.
    pub longest: usize,
}

impl<'a> Chains<'a> {
    pub fn new(costs: &'a Costs, allowance: Allowance) -> Result<Self> {
        let (links, of_name, sites, sites_of_pairs, is_cut, stacks) = Default::default();
        let mut chains =
            Self { costs, links, of_name, sites, sites_of_pairs, is_cut, stacks, longest: 0 };
        let has_chains = costs.is_from_valgrind();
        for context in costs.contexts.iter().chain(costs.calls.iter().map(|call| &call.callee)) {
            if !chains.of_name.contains_key(&context.name.index()) {
                let chain = chains.add(&functions(costs.name(context.name), has_chains))?;
                chains.of_name.insert(context.name.index(), chain);
                allowance.check_rows(chains.links.len())?;
            }
        }
        chains.is_cut = vec![false; chains.links.len()];
        for call in &costs.calls {
            chains.add_call(call.site, chains.of_name[&call.callee.name.index()]);
        }
        Ok(chains)
    }

    fn add(&mut self, innermost_first: &[&'a str]) -> Result<ChainId> {
        limits::check_depth(innermost_first.len())?;
        self.longest = self.longest.max(innermost_first.len());
        let mut chain = None;
        for &name in innermost_first.iter().rev() {
            chain = Some(ChainId::new(self.links.insert_full((name, chain)).0));
        }
        Ok(chain.expect("a name has at least one function"))
    }

    fn add_call(&mut self, site: Place, callee: ChainId) {
        let caller = self.of_context(site.context);
        let ((name, callers), (caller_name, _)) = (self.link(callee), self.link(caller));
        // A function that calls itself stays in its chain.
        if caller == callee {
            return;
        }
        self.is_cut[callee.index()] |= callers != Some(caller);
        if callers.is_some_and(|callers| self.link(callers).0 == caller_name) {
            let known = [self.sites.get(&callee), self.sites_of_pairs.get(&(name, caller_name))];
            let [of_chain, of_pair] =
                known.map(|known| known.map_or(Some(site), |&known| self.common(known?, site)));
            self.sites.insert(callee, of_chain);
            self.sites_of_pairs.insert((name, caller_name), of_pair);
        }
    }

    fn common(&self, one: Place, other: Place) -> Site {
        let [own, others] = [one, other].map(|place| self.costs.context(place.context));
        let is_same_line = (one.file, one.line) == (other.file, other.line);
        ((own.object, own.file) == (others.object, others.file)).then(|| Place {
            file: if is_same_line { one.file } else { own.file },
            line: one.line.filter(|_| is_same_line),
            address: one.address.filter(|_| one.address == other.address),
            ..one
        })
    }

    fn link(&self, chain: ChainId) -> Link<'a> {
        self.links[chain.index()]
    }

    fn of_context(&self, context: ContextId) -> ChainId {
        self.of_name[&self.costs.context(context).name.index()]
    }

    pub fn is_cut(&self, context: ContextId) -> bool {
        self.is_cut[self.of_context(context).index()]
    }

    pub fn callers(
        &mut self,
        context: ContextId,
        frames: &mut Frames,
        profile: &mut Profile,
    ) -> Option<StackId> {
        let (mut key, mut pending) = ((self.of_context(context), false), Vec::new());
        while let (name, Some(callers)) = self.link(key.0)
            && !self.stacks.contains_key(&key)
        {
            let (chain, is_rest) = key;
            let caller = self.link(callers).0;
            let own_site = self.sites.get(&chain).filter(|_| !is_rest);
            let site = own_site.or_else(|| self.sites_of_pairs.get(&(name, caller)));
            let frame = match site {
                Some(&Some(site)) => frames.at(site, profile),
                _ => frames.named(caller, profile),
            };
            pending.push((key, frame));
            key = (callers, is_rest || self.is_cut[chain.index()]);
        }
        let mut stack = self.stacks.get(&key).copied();
        for (key, frame) in pending.into_iter().rev() {
            stack = Some(*self.stacks.entry(key).or_insert(profile.stacks.child(stack, frame)));
        }
        stack
    }
}

/// The function and its callers. A number after the function is its depth of recursion.
pub fn functions(name: &str, has_chains: bool) -> Vec<&str> {
    let marks = name.match_indices('\'').map(|(at, _)| at);
    let marks = marks.filter(|&at| has_chains && !is_part_of_name(name, at));
    let mut start = 0;
    let pieces =
        marks.chain([name.len()]).map(|end| &name[std::mem::replace(&mut start, end + 1)..end]);
    let is_depth = |piece: &str| piece.bytes().all(|byte| byte.is_ascii_digit());
    pieces
        .enumerate()
        .filter(|&(place, piece)| place == 0 || !is_depth(piece))
        .map(|it| it.1)
        .collect()
}

/// Rust's names have the mark too: `call<for<'a> fn(&'a str)>`.
fn is_part_of_name(name: &str, at: usize) -> bool {
    let (before, after) = (&name[..at], &name[at + 1..]);
    let word =
        after.split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or_default();
    let is_lifetime = (word.len() == 1 || word == "static") && after[word.len()..].starts_with(' ');
    before.ends_with(['<', ' '])
        || after.starts_with(['>', ','])
        || (before.ends_with('&') && is_lifetime)
}
