//! From the ids in a file to node numbers.
//!
//! Nodes are numbered by the length of their ids, then by their bytes, as Mercator does. So the
//! order of a file's rows changes nothing, and plain numbers keep their order.

use anyhow::{Result, ensure};
use indexmap::IndexSet;
use rayon::prelude::*;
use renorm_graph::Ids;

/// Marks a key as an index into the texts. Any other key is the number that the id spells.
const TEXT: u64 = 1 << 63;

/// Ids in the order in which they were read.
#[derive(Default)]
pub struct Mentions {
    keys: Vec<u64>,
    texts: IndexSet<Box<str>, foldhash::fast::RandomState>,
}

/// The number that `id` spells, if that is the one way to spell it; `007` is text.
fn plain_number(id: &str) -> Option<u64> {
    let fits = matches!(id.as_bytes(), [_] | [b'1'..=b'9', ..]) && id.len() <= 18;
    let digit =
        |number, byte: u8| byte.is_ascii_digit().then(|| 10 * number + u64::from(byte - b'0'));
    fits.then(|| id.bytes().try_fold(0, digit))?
}

impl Mentions {
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn of_numbers(ids: impl IntoIterator<Item = u32>) -> Self {
        Self { keys: ids.into_iter().map(u64::from).collect(), ..Self::default() }
    }

    pub fn push(&mut self, id: &str) {
        let key = plain_number(id).unwrap_or_else(|| {
            let known = self.texts.get_index_of(id);
            TEXT | known.unwrap_or_else(|| self.texts.insert_full(id.into()).0) as u64
        });
        self.keys.push(key);
    }

    pub fn push_number(&mut self, id: i128) {
        match id {
            0..1_000_000_000_000_000_000 => self.keys.push(id as u64),
            _ => self.push(&id.to_string()),
        }
    }
}

/// The distinct ids in order, and the node of each mention, part after part.
pub fn number(parts: &[Mentions]) -> Result<(Ids, Vec<u32>)> {
    let keys = || parts.iter().flat_map(|part| &part.keys).copied().filter(|&key| key < TEXT);
    let mentions: usize = parts.iter().map(|part| part.keys.len()).sum();
    let largest = keys().max().unwrap_or(0);
    // Numbers that lie close together are looked up in a table, and others by bisection.
    let tabled = largest < 4 * mentions as u64;
    let mut table = vec![0u32; if tabled { largest as usize + 1 } else { 0 }];
    let numbers: Vec<u64> = if tabled {
        keys().for_each(|key| table[key as usize] = 1);
        (0..=largest).filter(|&key| table[key as usize] == 1).collect()
    } else {
        let mut numbers: Vec<u64> = keys().collect();
        numbers.par_sort_unstable();
        numbers.dedup();
        numbers
    };

    let spelled: Ids = numbers.iter().collect();
    let texts = parts.iter().flat_map(|part| &part.texts).map(|text| &**text);
    let mut sorted: Vec<(&str, usize)> = spelled.iter().chain(texts).zip(0..).collect();
    sorted.par_sort_unstable_by_key(|&(id, _)| (id.len(), id));
    let groups = || sorted.chunk_by(|a, b| a.0 == b.0);
    ensure!(u32::try_from(groups().count()).is_ok(), "there are over 2^32 nodes");
    // For each number, then for each part's texts.
    let mut node_of = vec![0; sorted.len()];
    for (same, node) in groups().zip(0..) {
        same.iter().for_each(|&(_, index)| node_of[index] = node);
    }
    if tabled {
        numbers.iter().zip(&node_of).for_each(|(&key, &node)| table[key as usize] = node);
    }

    let (mut nodes, mut first_text) = (Vec::with_capacity(mentions), numbers.len());
    for part in parts {
        nodes.par_extend(part.keys.par_iter().map(|&key| match key {
            TEXT.. => node_of[first_text + (key - TEXT) as usize],
            _ if tabled => table[key as usize],
            _ => node_of[numbers.partition_point(|&number| number < key)],
        }));
        first_text += part.texts.len();
    }
    Ok((groups().map(|same| same[0].0).collect(), nodes))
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
            let (ids, nodes) = number(&parts.map(|part| part.1)).unwrap();
            assert!(nodes.iter().map(|&node| ids.get(node as usize)).eq(written));
            assert!(ids.len() == 6 && ids.iter().is_sorted_by_key(|id| (id.len(), id)));
        }
    }
}
