//! A column of times in half the memory.

use super::Time;

/// Samples are most of a large profile. The upper half of their times changes only every four
/// seconds, so it is stored once for each run of rows that share it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Times {
    lower: Vec<u32>,
    /// The first row of each run, and its upper half.
    upper: Vec<(usize, i32)>,
}

impl Times {
    pub fn with_capacity(rows: usize) -> Self {
        Self { lower: Vec::with_capacity(rows), upper: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, time: Time) {
        self.note_upper_half(self.len(), time);
        self.lower.push(time.0 as u32);
    }

    pub fn len(&self) -> usize {
        self.lower.len()
    }

    pub fn get(&self, row: usize) -> Option<Time> {
        (row < self.len()).then(|| self.at(row))
    }

    /// Panics past the last row, as an index does.
    pub fn at(&self, row: usize) -> Time {
        let run = self.upper.partition_point(|&(first, _)| first <= row) - 1;
        join(self.upper[run].1, self.lower[row])
    }

    pub fn first(&self) -> Option<Time> {
        self.get(0)
    }

    pub fn last(&self) -> Option<Time> {
        self.get(self.len().checked_sub(1)?)
    }

    pub fn iter(&self) -> impl Iterator<Item = Time> {
        (0..self.upper.len()).flat_map(|run| {
            let upper = self.upper[run].1;
            self.lower_halves(run).iter().map(move |&lower| join(upper, lower))
        })
    }

    /// How many lie before a time, in a sorted column.
    pub fn count_before(&self, bound: Time) -> usize {
        let runs = self.upper.partition_point(|&(_, upper)| join(upper, 0) < bound);
        let Some(run) = runs.checked_sub(1) else { return 0 };
        let (first, upper) = self.upper[run];
        first + self.lower_halves(run).partition_point(|&lower| join(upper, lower) < bound)
    }

    /// Subtracts `start` from each.
    pub fn count_from(&mut self, start: Time) {
        let runs = std::mem::take(&mut self.upper);
        let ends = runs.iter().skip(1).map(|&(first, _)| first).chain([self.len()]);
        for (&(first, upper), end) in runs.iter().zip(ends) {
            for row in first..end {
                let time = join(upper, self.lower[row]) - start;
                self.note_upper_half(row, time);
                self.lower[row] = time.0 as u32;
            }
        }
    }

    #[inline]
    fn note_upper_half(&mut self, row: usize, time: Time) {
        let upper = (time.0 >> 32) as i32;
        if self.upper.last().is_none_or(|&(_, latest)| latest != upper) {
            self.upper.push((row, upper));
        }
    }

    fn lower_halves(&self, run: usize) -> &[u32] {
        let end = self.upper.get(run + 1).map_or(self.len(), |&(first, _)| first);
        &self.lower[self.upper[run].0..end]
    }
}

fn join(upper: i32, lower: u32) -> Time {
    Time(i64::from(upper) << 32 | i64::from(lower))
}

impl Extend<Time> for Times {
    fn extend<I: IntoIterator<Item = Time>>(&mut self, times: I) {
        times.into_iter().for_each(|time| self.push(time));
    }
}

impl FromIterator<Time> for Times {
    fn from_iter<I: IntoIterator<Item = Time>>(times: I) -> Self {
        let mut column = Self::default();
        column.extend(times);
        column.lower.shrink_to_fit();
        column
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_answers_as_a_vector_does() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..200 {
            let reach = 1 << random.u32(28..40);
            let mut time = || Time(random.i64(-reach..reach) >> 30 << 30 | random.i64(0..3));
            let (mut plain, bound) = (Vec::from_iter((0..40).map(|_| time())), time());
            let mut column = Times::from_iter(plain.clone());
            assert_eq!(Vec::from_iter(column.iter()), plain);
            assert_eq!(Vec::from_iter((0..50).map_while(|row| column.get(row))), plain);
            column.count_from(bound);
            assert!(column.iter().eq(plain.iter().map(|&time| time - bound)));
            plain.sort();
            let before = plain.partition_point(|&time| time < bound);
            assert_eq!(Times::from_iter(plain).count_before(bound), before);
        }
    }
}
