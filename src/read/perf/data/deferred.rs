//! With `--call-graph fp,defer`, the kernel walks a thread's own stack only when it returns to the
//! thread, and sends one chain for all the samples since it was entered.

use std::collections::BTreeMap;

use super::bytes::Bytes;
use super::records::Record;

/// A sample whose call chain is not yet whole.
pub struct Waiting {
    pub record: Record<'static>,
    pub weights: Vec<(usize, f64)>,
}

#[derive(Default)]
pub struct Deferred {
    /// By thread and cookie.
    waiting: BTreeMap<(i32, u64), Vec<Waiting>>,
    /// Each thread's latest cookie and chain. It can be sampled again before it leaves the kernel.
    latest: BTreeMap<i32, (u64, Vec<u64>)>,
}

impl Deferred {
    /// Takes the body of a record, and returns the samples that waited for it.
    pub fn add_chain(&mut self, tid: i32, mut body: Bytes) -> Option<Vec<Waiting>> {
        let (cookie, length) = (body.u64()?, body.u64()?);
        self.latest.insert(tid, (cookie, body.words(length)?.all_words().collect()));
        Some(self.waiting.remove(&(tid, cookie)).unwrap_or_default())
    }

    pub fn chain(&self, tid: i32, cookie: u64) -> Option<&[u64]> {
        self.latest.get(&tid).filter(|(known, _)| *known == cookie).map(|(_, chain)| &chain[..])
    }

    pub fn wait(&mut self, tid: i32, cookie: u64, sample: Waiting) {
        self.waiting.entry((tid, cookie)).or_default().push(sample);
    }

    /// The samples whose chains never came.
    pub fn abandon(&mut self) -> Vec<Waiting> {
        std::mem::take(&mut self.waiting).into_values().flatten().collect()
    }
}
