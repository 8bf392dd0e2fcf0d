//! Each node's best new links. Only a shortlist from its walks is scored, so no pair of far nodes is
//! ever looked at.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;

use crate::evidence::{CHANCE, PATHS, Walker};
use crate::scorer::{Scorer, Survey};

/// The nodes that are shortlisted for each link that is wanted, and at least.
const PER_LINK: usize = 6;
const LEAST: usize = 80;
/// The nodes of highest degree that every shortlist has. They are all that an isolated node can go by.
const HUBS: usize = 16;

/// A source, a node that it has no edge to, and their score.
pub type Link = (u32, u32, f32);

/// Up to `count` of the new nodes that were reached, by a rough score.
pub(crate) fn shortlist(walker: &Walker, survey: &Survey, source: u32, count: usize) -> Vec<u32> {
    let degree = survey.graph.degree(source as usize) as f32;
    let rough = |(node, walks): (u32, [[f32; 4]; 4])| {
        let chance =
            walks[0][CHANCE] + walks[1][CHANCE] + 0.5 * walks[2][CHANCE] + 0.25 * walks[3][CHANCE];
        (degree * chance + 0.02 * walks[0][PATHS], node)
    };
    let mut found: Vec<(f32, u32)> = walker.reached().map(rough).collect();
    keep_best(&mut found, 2 * count);
    // The angle is worth its cache misses only for these few.
    found.iter_mut().for_each(|(score, node)| *score /= 1.05 - survey.cosine(source, *node));
    keep_best(&mut found, count);
    found.into_iter().map(|(_, node)| node).collect()
}

fn best_first(a: &(f32, u32), b: &(f32, u32)) -> std::cmp::Ordering {
    b.0.total_cmp(&a.0).then(a.1.cmp(&b.1))
}

fn keep_best(found: &mut Vec<(f32, u32)>, count: usize) {
    if found.len() > count {
        found.select_nth_unstable_by(count, best_first);
        found.truncate(count);
    }
}

/// Up to `count` links for each source, the best first. `exact` scores every node, for each source.
pub fn top(
    scorer: &Scorer,
    survey: &Survey,
    sources: &[u32],
    count: usize,
    exact: bool,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Vec<Link>> {
    let (graph, done) = (survey.graph, AtomicU64::new(0));
    let size = (PER_LINK * count).max(LEAST);
    let mut hubs: Vec<(f32, u32)> =
        (0..graph.nodes()).map(|node| (graph.degree(node) as f32, node as u32)).collect();
    keep_best(&mut hubs, if exact { usize::MAX } else { size + HUBS });
    hubs.sort_unstable_by(best_first);
    scorer.judge_each(survey, sources, |judge, &source| {
        judge.walker.walk_from(source);
        let mut targets =
            if exact { Vec::new() } else { shortlist(&judge.walker, survey, source, size) };
        let room = if exact { usize::MAX } else { size + HUBS - targets.len() };
        targets.extend(
            hubs.iter().map(|hub| hub.1).filter(|&hub| judge.walker.is_new(hub)).take(room),
        );
        targets.sort_unstable();
        targets.dedup();
        let mut found = Vec::new();
        for targets in targets.chunks(1 << 12) {
            found.extend(
                judge
                    .scores(source, targets.iter().copied())?
                    .into_iter()
                    .zip(targets.iter().copied()),
            );
        }
        keep_best(&mut found, count);
        found.sort_unstable_by(best_first);
        progress(done.fetch_add(1, Relaxed) + 1, sources.len() as u64);
        Ok(found.into_iter().map(|(score, target)| (source, target, score)).collect())
    })
}
