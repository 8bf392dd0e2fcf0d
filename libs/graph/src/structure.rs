//! Components, triangles and rewiring.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::{Blocks, Graph, Random};

/// The connected components, numbered in the order of their first nodes.
pub fn components(graph: &Graph) -> Blocks {
    let mut component = vec![u32::MAX; graph.nodes()];
    let (mut count, mut stack) = (0, Vec::new());
    for start in 0..graph.nodes() {
        if component[start] != u32::MAX {
            continue;
        }
        component[start] = count;
        stack.push(start);
        while let Some(node) = stack.pop() {
            for &next in graph.neighbours(node) {
                if std::mem::replace(&mut component[next as usize], count) == u32::MAX {
                    stack.push(next as usize);
                }
            }
        }
        count += 1;
    }
    Blocks::new(component)
}

/// The nodes of the largest component, in ascending order.
pub fn largest_component(graph: &Graph) -> Vec<u32> {
    let components = components(graph);
    let all = (0..components.count()).rev().map(|component| components.members(component));
    all.max_by_key(|members| members.len()).unwrap_or_default().to_vec()
}

/// For each entry of the adjacency lists, the number of neighbours that its two ends share.
pub fn common_neighbours(graph: &Graph) -> Vec<u32> {
    // Pointing each edge at its end of higher degree finds each triangle once, in O(E^1.5).
    let degrees: Vec<u32> = (0..graph.nodes()).map(|node| graph.degree(node) as u32).collect();
    let rank = |node: u32| (degrees[node as usize], node);
    let upward = graph.filtered(|a, b| rank(a) < rank(b));
    let above = |node: u32| upward.offsets()[node as usize]..upward.offsets()[node as usize + 1];
    let ends = upward.adjacency();

    let triangles: Vec<AtomicU32> = ends.iter().map(|_| AtomicU32::new(0)).collect();
    let nodes: Vec<u32> = (0..graph.nodes() as u32).collect();
    nodes.par_chunks(graph.nodes() / 32 + 1).for_each(|nodes| {
        // While `a` is visited: for each node above it, the triangles on their edge, plus one.
        let mut count = vec![0u32; graph.nodes()];
        for &a in nodes {
            above(a).for_each(|ab| count[ends[ab] as usize] = 1);
            for b in above(a).map(|ab| ends[ab]) {
                for bc in above(b) {
                    let c = ends[bc] as usize;
                    if count[c] > 0 {
                        count[c] += 1;
                        count[b as usize] += 1;
                        triangles[bc].fetch_add(1, Relaxed);
                    }
                }
            }
            for ab in above(a) {
                let found = std::mem::take(&mut count[ends[ab] as usize]) - 1;
                triangles[ab].fetch_add(found, Relaxed);
            }
        }
    });

    let on_edge = |a: u32, b: u32| {
        let (low, high) = if rank(a) < rank(b) { (a, b) } else { (b, a) };
        let place = upward.neighbours(low as usize).partition_point(|&other| other < high);
        triangles[above(low).start + place].load(Relaxed)
    };
    let of_nodes = |nodes: &[u32]| -> Vec<u32> {
        nodes
            .iter()
            .flat_map(|&a| graph.neighbours(a as usize).iter().map(move |&b| (a, b)))
            .map(|(a, b)| on_edge(a, b))
            .collect()
    };
    nodes.par_chunks(1 << 12).map(of_nodes).collect::<Vec<_>>().concat()
}

/// Each node's local clustering, from [`common_neighbours`]; `None` below degree 2.
pub fn local_clustering(graph: &Graph, common: &[u32]) -> Vec<Option<f64>> {
    let clustering = |ends: &[usize]| {
        let degree = (ends[1] - ends[0]) as f64;
        let closed: f64 = common[ends[0]..ends[1]].iter().map(|&count| f64::from(count)).sum();
        (degree >= 2.0).then(|| closed / (degree * (degree - 1.0)))
    };
    graph.offsets().windows(2).map(clustering).collect()
}

/// The mean of [`local_clustering`] over the nodes that have one; 0 if none does.
pub fn mean_clustering(graph: &Graph) -> f64 {
    let defined: Vec<f64> =
        local_clustering(graph, &common_neighbours(graph)).into_iter().flatten().collect();
    defined.iter().sum::<f64>() / defined.len().max(1) as f64
}

/// A random graph with the same degrees, by ten attempted double-edge swaps for each edge.
pub fn rewire(graph: &Graph, mut random: Random) -> Graph {
    let mut edges: Vec<(u32, u32)> = graph.edges().collect();
    let key = |a: u32, b: u32| u64::from(a.min(b)) << 32 | u64::from(a.max(b));
    let mut present: foldhash::HashSet<u64> = edges.iter().map(|&(a, b)| key(a, b)).collect();
    for first in (0..10).flat_map(|_| 0..graph.edge_count()) {
        let draw = random.below(2 * edges.len());
        let ((a, b), (c, d)) = (edges[first], edges[draw / 2]);
        let (c, d) = if draw % 2 == 1 { (d, c) } else { (c, d) };
        if a != d && c != b && !present.contains(&key(a, d)) && !present.contains(&key(c, b)) {
            present.remove(&key(a, b));
            present.remove(&key(c, d));
            present.extend([key(a, d), key(c, b)]);
            (edges[first], edges[draw / 2]) = ((a, d), (c, b));
        }
    }
    Graph::from_edges(graph.nodes(), edges)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_graph(seed: u64, nodes: usize, edges: usize) -> Graph {
        let mut random = Random::new(seed, "test graph");
        let mut end = || random.below(nodes) as u32;
        Graph::from_edges(nodes, (0..edges).map(|_| (end(), end())))
    }

    #[test]
    fn the_largest_component_is_found() {
        let graph = Graph::from_edges(7, [(0, 6), (1, 3), (5, 3)]);
        assert_eq!(components(&graph).block_of(), [0, 1, 2, 1, 3, 1, 0]);
        assert_eq!(largest_component(&graph), [1, 3, 5]);
    }

    #[test]
    fn common_neighbours_match_the_definition() {
        for seed in 0..10 {
            let graph = &random_graph(seed, 40, 200);
            let plain = (0..40).flat_map(|a| {
                let around = graph.neighbours(a);
                around.iter().map(|&b| around.iter().filter(|&&c| graph.has_edge(b, c)).count())
            });
            assert!(common_neighbours(graph).into_iter().map(|count| count as usize).eq(plain));
        }
    }

    #[test]
    fn rewiring_keeps_degrees_and_few_edges() {
        let graph = random_graph(0, 500, 2000);
        let rewired = rewire(&graph, Random::new(0, ""));
        assert_eq!(rewired.offsets(), graph.offsets());
        assert!(graph.edges().filter(|&(a, b)| rewired.has_edge(a, b)).count() < 100);
    }
}
