//! Finds the labels among the features, under whatever name.

use super::features::Raw;
use super::labels::Classified;
use crate::text::{plain, quoted};

/// With fewer labelled nodes for each class, a match may be chance.
const MIN_PER_CLASS: usize = 3;

/// A column with one value for each class is left out if it is named or worded as labels are. Any
/// other may be a very good feature, so it stays, with a note.
pub fn guard(raw: &mut Raw, Classified { labels, classes, .. }: &Classified) {
    let Some(names) = &raw.names else { return };
    for (column, name) in names.iter().enumerate() {
        let texts = raw.categories.get(&column);
        let value = |node: u32| {
            let span = raw.values.span(node as usize);
            let at = raw.values.columns()[span.clone()].binary_search(&(column as u32));
            let value = at.map_or(0.0, |at| raw.values.values()[span.start + at]);
            Some(value).filter(|&value| {
                raw.present[node as usize] && !value.is_nan() && (texts.is_none() || value > 0.0)
            })
        };
        let (mut of_class, mut count) = (vec![None; classes.len()], 0);
        let mut known = labels
            .known()
            .filter_map(|(node, class)| Some((class as usize, value(node)?)))
            .inspect(|_| count += 1);
        if !known.all(|(class, value)| *of_class[class].get_or_insert(value) == value) {
            continue;
        }
        let mut distinct: Vec<f32> = of_class.iter().flatten().copied().collect();
        distinct.sort_unstable_by(f32::total_cmp);
        if distinct.len() < 2
            || distinct.windows(2).any(|pair| pair[0] == pair[1])
            || count < MIN_PER_CLASS * distinct.len()
        {
            continue;
        }
        let worded = texts.is_some_and(|texts| {
            let same = |(name, value): (&str, &Option<f32>)| {
                value.is_none_or(|value| texts[value as usize - 1].eq_ignore_ascii_case(name))
            };
            classes.iter().zip(&of_class).all(same)
        });
        let named = plain(name) == "y"
            || ["label", "class", "target"].iter().any(|word| plain(name).contains(word));
        raw.unused.extend((worded || named).then_some(column));
        raw.notes.push(match worded || named {
            true => format!("left out, as it repeats the labels: {}", quoted(name)),
            false => format!("{} has one value for each class; if it is made from the labels, name it in `ignore`", quoted(name)),
        });
    }
}
