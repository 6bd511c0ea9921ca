//! Ranges of addresses, in which a new range replaces whatever part of older ones it covers.

use std::collections::BTreeMap;

use crate::binary::RuntimeAddress;

/// Values by the start of their range, each with its end.
#[derive(Clone)]
pub struct Ranges<T>(BTreeMap<u64, (u64, T)>);

impl<T: Copy> Ranges<T> {
    pub fn insert(&mut self, RuntimeAddress(start): RuntimeAddress, length: u64, value: T) {
        let end = start.saturating_add(length);
        if start == end {
            return;
        }
        while let Some((&old_start, &(old_end, old))) =
            self.0.range(..end).next_back().filter(|(_, (old_end, _))| *old_end > start)
        {
            self.0.remove(&old_start);
            if old_end > end {
                self.0.insert(end, (old_end, old));
            }
            if old_start < start {
                self.0.insert(old_start, (start, old));
            }
        }
        self.0.insert(start, (end, value));
    }

    pub fn get(&self, RuntimeAddress(address): RuntimeAddress) -> Option<T> {
        let (_, &(end, value)) = self.0.range(..=address).next_back()?;
        (address < end).then_some(value)
    }
}

impl<T> Default for Ranges<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}
