//! A binary relation, sorted for look-up by its first column.

use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::Hash;

/// For each key, its values in ascending order and without repeats.
#[derive(Clone, Debug)]
pub struct Table<K, V> {
    rows: FxHashMap<K, (usize, usize)>,
    values: Vec<V>,
}

impl<K: Copy + Ord + Hash, V: Copy + Ord> Table<K, V> {
    pub fn get(&self, key: K) -> &[V] {
        self.rows
            .get(&key)
            .map_or(&[], |&(start, end)| &self.values[start..end])
    }

    /// The same table over another type of value. `convert` must keep their order.
    pub fn map<W>(self, convert: impl FnMut(V) -> W) -> Table<K, W> {
        Table {
            rows: self.rows,
            values: self.values.into_iter().map(convert).collect(),
        }
    }

    /// Every pair, in ascending order.
    pub fn pairs(&self) -> Vec<(K, V)> {
        let mut keys: Vec<K> = self.rows.keys().copied().collect();
        keys.sort_unstable();
        keys.into_iter()
            .flat_map(|key| self.get(key).iter().map(move |&value| (key, value)))
            .collect()
    }
}

impl<K: Copy + Ord + Hash, V: Copy + Ord> FromIterator<(K, V)> for Table<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut pairs: Vec<(K, V)> = pairs.into_iter().collect();
        pairs.sort_unstable();
        pairs.dedup();
        let by_key = || pairs.chunk_by(|a, b| a.0 == b.0);
        let mut rows = FxHashMap::with_capacity_and_hasher(by_key().count(), FxBuildHasher);
        let mut start = 0;
        for row in by_key() {
            rows.insert(row[0].0, (start, start + row.len()));
            start += row.len();
        }
        Self {
            rows,
            values: pairs.into_iter().map(|(_, value)| value).collect(),
        }
    }
}
