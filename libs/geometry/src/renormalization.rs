//! Geometric renormalization (García-Pérez, Boguñá and Serrano, 2018).

use rayon::prelude::*;
use renorm_graph::{Blocks, Graph, Random};

use crate::Coordinates;

pub struct Replica {
    pub blocks: Blocks,
    pub graph: Graph,
    pub coordinates: Coordinates,
}

/// Merges runs of `size` nodes along the circle, then prunes back to the original mean degree.
///
/// One step of size 4 gives the blocks, links and coordinates of two steps of size 2, so each level
/// is made from the original graph and depends on no earlier random draw.
pub fn renormalize(graph: &Graph, coordinates: &Coordinates, size: f64, random: Random) -> Replica {
    let blocks = Blocks::consecutive(&coordinates.order(), size);
    let (merged, mut coordinates) = (blocks.contract(graph), merge(coordinates, &blocks, size));
    let links = (graph.mean_degree() * blocks.count() as f64 / 2.0).round() as usize;
    let graph = prune(merged, &mut coordinates, links, random);
    Replica { blocks, graph, coordinates }
}

/// `κ' = (Σ κ^b)^(1/b)` and `θ' = (Σ (κθ)^b / Σ κ^b)^(1/b)`, with `b = max(β, 1)`.
fn merge(coordinates: &Coordinates, blocks: &Blocks, size: f64) -> Coordinates {
    let Coordinates { beta, mu, radius, kappa, theta } = coordinates;
    let b = beta.max(1.0);
    let merged = |block| {
        let members = blocks.members(block).iter().map(|&member| member as usize);
        let mass: f64 = members.clone().map(|m| kappa[m].powf(b)).sum();
        let moment: f64 = members.map(|m| (kappa[m] * theta[m]).powf(b)).sum();
        (mass.powf(1.0 / b), (moment / mass).powf(1.0 / b))
    };
    let (kappa, theta) = (0..blocks.count()).into_par_iter().map(merged).unzip();
    Coordinates {
        beta: *beta,
        mu: mu / size.powf(beta.min(1.0)),
        radius: radius / size,
        kappa,
        theta,
    }
}

/// Lowers μ until exactly `links` links are left, so that the result is again an S1 graph.
///
/// Lowering every pair's pull by `−ln b` keeps a link with the chance `(1 + e^E) / (1 + e^E / b)`.
/// Given its uniform draw `u`, a link thus survives while `b > u / (1 + (1 − u) e^−E)`.
fn prune(graph: Graph, coordinates: &mut Coordinates, links: usize, random: Random) -> Graph {
    if graph.edge_count() <= links {
        return graph;
    }
    let mut edges: Vec<(f64, (u32, u32))> = graph.edges().map(|edge| (0.0, edge)).collect();
    let energy = coordinates.energies();
    edges.par_iter_mut().enumerate().for_each(|(index, (threshold, (i, j)))| {
        let u = random.of(index).uniform();
        *threshold = u / (1.0 + (1.0 - u) * (-energy(*i, *j)).exp());
    });
    drop(energy);
    let (kept, &mut (b, _), _) =
        edges.select_nth_unstable_by(links, |x, y| x.0.total_cmp(&y.0).then(x.1.cmp(&y.1)));
    coordinates.mu *= b.max(1e-100).powf(1.0 / coordinates.beta.max(1.0));
    Graph::from_edges(graph.nodes(), kept.iter().map(|&(_, edge)| edge))
}

#[cfg(test)]
mod tests {
    use renorm_graph::structure::mean_clustering;

    use super::*;
    use crate::generator::draw_graph;

    #[test]
    fn a_replica_keeps_the_mean_degree_and_the_clustering() {
        let (graph, truth) = draw_graph(30_001, 3.5, 1.5, 10.0, Random::new(0, ""));
        let replica = renormalize(&graph, &truth, 8.0, Random::new(0, ""));
        assert_eq!(replica.graph.nodes(), 3751);
        assert!((replica.graph.mean_degree() - graph.mean_degree()).abs() < 1e-3);
        // Dropping links uniformly would halve it.
        assert!((mean_clustering(&replica.graph) / mean_clustering(&graph) - 1.0).abs() < 0.15);
        let unpruned = replica.blocks.contract(&graph);
        assert!(replica.graph.edges().all(|(a, b)| unpruned.has_edge(a, b)));
        assert!(replica.coordinates.theta.is_sorted() && replica.coordinates.mu < truth.mu / 8.0);
    }

    #[test]
    fn two_steps_make_one() {
        for beta in [0.7, 2.0] {
            let truth = draw_graph(103, 2.5, beta, 5.0, Random::new(0, "")).1;
            let step = |from: &Coordinates, size| {
                merge(from, &Blocks::consecutive(&from.order(), size), size)
            };
            let (twice, once) = (step(&step(&truth, 2.0), 2.0), step(&truth, 4.0));
            let numbers = |c: Coordinates| [c.kappa, c.theta, vec![c.mu, c.radius]].concat();
            assert!(
                numbers(twice).iter().zip(numbers(once)).all(|(a, b)| (a / b - 1.0).abs() < 1e-12)
            );
        }
    }
}
