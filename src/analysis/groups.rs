//! Grouping and ordering.

use crate::profile::{Id, Table};

/// Values grouped by id, each group in its original order.
pub struct Groups<G, V> {
    ends: Table<G, u32>,
    values: Vec<V>,
}

impl<G: Id, V: Copy> Groups<G, V> {
    pub fn new(groups: usize, pairs: impl Iterator<Item = (G, V)> + Clone) -> Self {
        let mut ends: Table<G, u32> = Table::filled(0, groups);
        pairs.clone().for_each(|(group, _)| ends[group] += 1);
        let count = sizes_to_starts(ends.values_mut());
        let mut values = pairs.clone().next().map_or(Vec::new(), |(_, value)| vec![value; count]);
        for (group, value) in pairs {
            values[ends[group] as usize] = value;
            ends[group] += 1;
        }
        Self { ends, values }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, group: G) -> &[V] {
        let start = group.index().checked_sub(1).map_or(0, |previous| self.ends.values()[previous]);
        &self.values[start as usize..self.ends[group] as usize]
    }
}

/// Replaces each size by the sum of those before it, and returns the sum of all.
pub fn sizes_to_starts(sizes: &mut [u32]) -> usize {
    sizes.iter_mut().fold(0, |start, size| start + std::mem::replace(size, start)) as usize
}

/// The first few of `heaviest_first`, without sorting the others.
pub fn heaviest_few<T>(entries: Vec<T>, count: usize, weight: impl Fn(&T) -> f64) -> Vec<T> {
    let mut few = Vec::with_capacity(count + 1);
    for entry in entries {
        let place = few.partition_point(|known| weight(known).abs() >= weight(&entry).abs());
        few.insert(place, entry);
        few.truncate(count);
    }
    few
}

/// The entries with the largest weights first; equal ones keep their order.
pub fn heaviest_first<T>(
    entries: impl IntoIterator<Item = T>,
    weight: impl Fn(&T) -> f64,
) -> Vec<T> {
    let mut entries: Vec<T> = entries.into_iter().collect();
    entries.sort_by(|a, b| weight(b).abs().total_cmp(&weight(a).abs()));
    entries
}
