//! Biconnected blocks (Hopcroft and Tarjan, 1973). A graph's δ is the largest of its blocks'.

use crate::Subgraph;

/// The members of each block of four nodes or more, the largest first.
pub fn blocks(graph: &Subgraph) -> Vec<Vec<u32>> {
    // The time at which each node was found, and the earliest that its subtree has an edge to.
    let (mut found, mut low) = (vec![0; graph.nodes()], vec![0; graph.nodes()]);
    let (mut blocks, mut open, mut time) = (Vec::new(), Vec::new(), 1);
    let mut path = vec![(0, graph.neighbours(0).iter(), 0)];
    (found[0], low[0]) = (time, time);
    while let Some((node, rest, _)) = path.last_mut() {
        let node: usize = *node;
        match rest.next().map(|&other| other as usize) {
            Some(other) if found[other] > 0 => low[node] = found[other].min(low[node]),
            Some(other) => {
                time += 1;
                (found[other], low[other]) = (time, time);
                path.push((other, graph.neighbours(other).iter(), open.len()));
                open.push(other as u32);
            }
            None => {
                let (Some((_, _, first)), Some(&(parent, ..))) = (path.pop(), path.last()) else {
                    break;
                };
                low[parent] = low[parent].min(low[node]);
                if low[node] >= found[parent] {
                    let members = open.drain(first..);
                    blocks.extend(
                        (members.len() >= 3)
                            .then(|| members.chain([parent as u32]).collect::<Vec<_>>()),
                    );
                }
            }
        }
    }
    blocks.sort_by_key(|members| std::cmp::Reverse(members.len()));
    blocks
}
