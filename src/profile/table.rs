//! Typed ids and the tables that they index.

use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// The number of a row in one particular table.
pub trait Id: Copy + Eq + Ord + Hash {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares ids. They count from one inside, so that an optional id takes four bytes too.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(std::num::NonZeroU32);

        impl $crate::profile::Id for $name {
            fn new(index: usize) -> Self {
                let number = u32::try_from(index + 1).ok().and_then(std::num::NonZeroU32::new);
                Self(number.expect("readers keep every table below the row limit"))
            }

            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    )*};
}
pub(crate) use ids;

/// A vector that only one kind of id can index.
#[derive(Clone, Debug)]
pub struct Table<I, T> {
    rows: Vec<T>,
    id: PhantomData<fn(I)>,
}

impl<I: Id, T> Table<I, T> {
    pub fn filled(value: T, len: usize) -> Self
    where
        T: Clone,
    {
        Self { rows: vec![value; len], id: PhantomData }
    }

    pub fn push(&mut self, row: T) -> I {
        self.rows.push(row);
        I::new(self.rows.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn get(&self, id: I) -> Option<&T> {
        self.rows.get(id.index())
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + Clone + use<I, T> {
        (0..self.rows.len()).map(I::new)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &T)> {
        self.rows.iter().enumerate().map(|(index, row)| (I::new(index), row))
    }

    pub fn values(&self) -> &[T] {
        &self.rows
    }

    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.rows
    }
}

impl<I, T> Default for Table<I, T> {
    fn default() -> Self {
        Self { rows: Vec::new(), id: PhantomData }
    }
}

impl<I, T> FromIterator<T> for Table<I, T> {
    fn from_iter<R: IntoIterator<Item = T>>(rows: R) -> Self {
        Self { rows: rows.into_iter().collect(), id: PhantomData }
    }
}

impl<I, T> IntoIterator for Table<I, T> {
    type Item = T;
    type IntoIter = std::vec::IntoIter<T>;

    fn into_iter(self) -> Self::IntoIter {
        self.rows.into_iter()
    }
}

impl<I: Id, T> Index<I> for Table<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.rows[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for Table<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.rows[id.index()]
    }
}

/// A table with one row for each distinct key.
#[derive(Debug)]
pub struct Pool<I, K, T> {
    rows: IndexMap<K, T, FxBuildHasher>,
    id: PhantomData<fn(I)>,
}

impl<I: Id, K: Hash + Eq, T> Pool<I, K, T> {
    /// The row with this key. The first row offered for a key is the one that stays.
    pub fn intern(&mut self, key: K, row: T) -> I {
        let entry = self.rows.entry(key);
        let id = I::new(entry.index());
        entry.or_insert(row);
        id
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = I> + Clone + use<I, K, T> {
        (0..self.rows.len()).map(I::new)
    }

    pub fn iter(&self) -> impl Iterator<Item = (I, &T)> {
        self.ids().zip(self.rows.values())
    }

    /// A table with a value for each row.
    pub fn map<U>(&self, value: impl FnMut(&T) -> U) -> Table<I, U> {
        self.rows.values().map(value).collect()
    }
}

impl<I, K, T> Default for Pool<I, K, T> {
    fn default() -> Self {
        Self { rows: IndexMap::default(), id: PhantomData }
    }
}

impl<I: Id, K, T> Index<I> for Pool<I, K, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.rows[id.index()]
    }
}

impl<I: Id, K, T> IndexMut<I> for Pool<I, K, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.rows[id.index()]
    }
}
