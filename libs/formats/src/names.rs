//! From the ids in a file to node numbers.
//!
//! Nodes are numbered by the length of their ids, then by their bytes, as Mercator does. So the
//! order of a file's rows changes nothing, and plain numbers keep their order.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use rayon::prelude::*;
use renorm_graph::Ids;

/// Marks a key as the number of a shard. Any other key is the number that the id spells.
const TEXT: u32 = 1 << 31;
/// Texts are dealt out by their hash, so that the table of each shard stays in the cache.
const SHARDS: usize = 128;
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);

/// Ids in the order in which they were read.
#[derive(Default)]
pub struct Mentions {
    keys: Vec<u32>,
    /// The texts of each shard, each followed by a NUL; empty if there are none.
    shards: Vec<String>,
    /// About how many bytes those will be.
    expected: usize,
}

/// The number that `id` spells, if that is the one way to spell it; `007` is text. So is a
/// long number, which sorts the same.
#[inline]
fn plain_number(id: &str) -> Option<u32> {
    let fits = matches!(id.as_bytes(), [_] | [b'1'..=b'9', ..]) && id.len() <= 9;
    let digit =
        |number, byte: u8| byte.is_ascii_digit().then(|| 10 * number + u32::from(byte - b'0'));
    fits.then(|| id.bytes().try_fold(0, digit))?
}

impl Mentions {
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// Fresh memory is much of the cost of reading, so nothing should have to grow.
    pub fn with_room(mentions: usize, bytes: usize) -> Self {
        Self { keys: Vec::with_capacity(mentions), shards: Vec::new(), expected: bytes }
    }

    /// They must be below 10^9.
    pub fn of_numbers(ids: impl IntoIterator<Item = u32>) -> Self {
        Self { keys: ids.into_iter().collect(), ..Self::default() }
    }

    #[inline]
    pub fn push(&mut self, id: &str) {
        let key = plain_number(id).unwrap_or_else(|| {
            let shard = (HASHER.hash_one(id) >> 32) as usize % SHARDS;
            self.shards
                .resize_with(SHARDS, || String::with_capacity(self.expected / SHARDS * 9 / 8));
            self.shards[shard].extend([id, "\0"]);
            TEXT | shard as u32
        });
        self.keys.push(key);
    }

    pub fn push_number(&mut self, id: i128) {
        match id {
            0..1_000_000_000 => self.keys.push(id as u32),
            _ => self.push(&id.to_string()),
        }
    }
}

/// The distinct texts of a shard, and for each part, the one that each of its mentions is.
fn intern(parts: &[Mentions], shard: usize) -> (Ids, Vec<Vec<u32>>) {
    let (mut texts, mut table) = (Ids::default(), HashTable::<u32>::new());
    let mut index = |id: &str| {
        let text = |&index: &u32| texts.get(index as usize);
        let entry = table.entry(
            HASHER.hash_one(id),
            |index| text(index) == id,
            |index| HASHER.hash_one(text(index)),
        );
        let index = *entry.or_insert(texts.len() as u32).get();
        if index as usize == texts.len() {
            texts.push(id);
        }
        index
    };
    let of_part = |part: &Mentions| {
        let (all, mut start) = (part.shards.get(shard).map_or("", String::as_str), 0);
        let ends = memchr::memchr_iter(0, all.as_bytes());
        ends.map(|end| index(&all[std::mem::replace(&mut start, end + 1)..end])).collect()
    };
    let mentions = parts.iter().map(of_part).collect();
    (texts, mentions)
}

/// The distinct ids in order, and for each part the node of each mention.
pub fn number(mut parts: Vec<Mentions>) -> Result<(Ids, Vec<Vec<u32>>)> {
    let keys = || parts.iter().flat_map(|part| &part.keys).copied().filter(|&key| key < TEXT);
    let mentions: usize = parts.iter().map(Mentions::len).sum();
    ensure!(u32::try_from(mentions).is_ok(), "there are over 2^31 edges");
    let (largest, count) =
        keys().fold((0, 0), |(largest, count), key| (key.max(largest), count + 1));
    // Numbers that lie close together are looked up in a table, and others by bisection.
    let tabled = (largest as usize) < 4 * count;
    let numbers: Vec<u32> = if tabled {
        let mut seen = vec![false; largest as usize + 1];
        keys().for_each(|key| seen[key as usize] = true);
        (0..=largest).filter(|&key| seen[key as usize]).collect()
    } else {
        let mut numbers: Vec<u32> = keys().collect();
        numbers.par_sort_unstable();
        numbers.dedup();
        numbers
    };
    let shards: Vec<_> = (0..SHARDS).into_par_iter().map(|shard| intern(&parts, shard)).collect();
    parts.iter_mut().for_each(|part| part.shards.clear());
    let texts: usize = shards.iter().flat_map(|shard| &shard.1).map(Vec::len).sum();
    ensure!(count + texts == mentions, "an id holds the character NUL");

    let spelled: Ids = numbers.iter().collect();
    let all = spelled.iter().chain(shards.iter().flat_map(|shard| shard.0.iter()));
    // The first bytes lie in the key, which spares most comparisons a cache miss.
    let start = |id: &str| {
        id.bytes().take(12).fold(id.len() as u128, |key, byte| key << 8 | u128::from(byte))
    };
    let mut sorted: Vec<(u128, &str, u32)> =
        all.zip(0..).map(|(id, index)| (start(id), id, index)).collect();
    sorted.par_sort_unstable();
    // For each number, then for each shard's texts.
    let (mut ids, mut node_of) = (Ids::default(), vec![0; sorted.len()]);
    for ((_, id, index), node) in sorted.into_iter().zip(0..) {
        ids.push(id);
        node_of[index as usize] = node;
    }
    let mut table = vec![0; if tabled { largest as usize + 1 } else { 0 }];
    numbers
        .iter()
        .zip(&node_of)
        .filter(|_| tabled)
        .for_each(|(&key, &node)| table[key as usize] = node);

    let firsts = shards
        .iter()
        .scan(numbers.len(), |first, shard| Some(std::mem::replace(first, *first + shard.0.len())));
    let firsts: Vec<usize> = firsts.collect();
    parts.par_iter_mut().enumerate().for_each(|(index, part)| {
        let mut texts: Vec<_> = shards.iter().map(|shard| shard.1[index].iter()).collect();
        for slot in &mut part.keys {
            let key = *slot;
            *slot = match key.checked_sub(TEXT).map(|shard| shard as usize) {
                Some(shard) => {
                    node_of[firsts[shard] + *texts[shard].next().expect("counted") as usize]
                }
                None if tabled => table[key as usize],
                None => node_of[numbers.partition_point(|&number| number < key)],
            };
        }
    });
    Ok((ids, parts.into_iter().map(|part| part.keys).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_stay_as_written_and_sort_by_length() {
        for large in ["12", "123456789012345678", "18446744073709551615"] {
            let parts = [["7", "007", large, "é"], ["é", "0", "7", "-1"]].map(|ids| {
                let mut part = Mentions::default();
                ids.iter().for_each(|id| part.push(id));
                (ids, part)
            });
            let written: Vec<_> = parts.iter().flat_map(|part| part.0).collect();
            let (ids, nodes) = number(parts.map(|part| part.1).into()).unwrap();
            assert!(nodes.concat().iter().map(|&node| ids.get(node as usize)).eq(written));
            assert!(ids.len() == 6 && ids.iter().is_sorted_by_key(|id| (id.len(), id)));
        }
    }
}
