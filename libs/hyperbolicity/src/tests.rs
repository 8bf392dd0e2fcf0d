use super::*;

const UNLIMITED: Version = Version::Maximum { budget: u64::MAX };

fn deltas(graph: &Graph, hops: usize, version: Version) -> Vec<Delta> {
    local(graph, hops, version, &|_, _| ())
}

/// By Floyd and Warshall's distances, and every set of four.
fn brute_force(graph: &Graph, centre: usize, hops: usize) -> f32 {
    let all_distances = |graph: &Graph| {
        let nodes = graph.nodes();
        let start = |a: usize, b: usize| {
            if a == b {
                0
            } else if graph.has_edge(a as u32, b as u32) {
                1
            } else {
                1000
            }
        };
        let mut d: Vec<Vec<usize>> =
            (0..nodes).map(|a| (0..nodes).map(|b| start(a, b)).collect()).collect();
        for [k, a, b] in
            (0..nodes.pow(3)).map(|at| [at / nodes / nodes, at / nodes % nodes, at % nodes])
        {
            d[a][b] = d[a][b].min(d[a][k] + d[k][b]);
        }
        d
    };
    let from_centre = all_distances(graph).swap_remove(centre);
    let d = all_distances(&graph.induced(
        &(0..graph.nodes() as u32).filter(|&n| from_centre[n as usize] <= hops).collect::<Vec<_>>(),
    ));
    let triples =
        (0..d.len()).flat_map(|a| (0..a).flat_map(move |b| (0..b).map(move |c| [a, b, c])));
    let sets = triples.flat_map(|[a, b, c]| (0..c).map(move |e| [a, b, c, e]));
    sets.map(|set| excess(|a, b| d[a][b], set)).max().unwrap_or(0) as f32 / 2.0
}

fn random_graph(mut random: Random, most: usize) -> Graph {
    let (nodes, degree) = (4 + random.below(most), random.between(1.5, 9.0));
    // Squaring makes hubs.
    let power = 1 + random.below(2) as i32;
    let mut node = || (random.uniform().powi(power) * nodes as f64) as u32;
    Graph::from_edges(nodes, (0..(degree * nodes as f64 / 2.0) as usize).map(|_| (node(), node())))
}

#[test]
fn the_maximum_equals_brute_force() {
    for seed in 0..330 {
        let graph = random_graph(Random::new(seed, "graph"), if seed < 300 { 30 } else { 90 });
        for hops in 1..=4 {
            let [exact, bounded] = [UNLIMITED, Version::Maximum { budget: 300 }]
                .map(|version| deltas(&graph, hops, version));
            for node in [0, graph.nodes() - 1] {
                let value = brute_force(&graph, node, hops);
                assert_eq!(
                    exact[node],
                    Delta { value, low: value, high: value },
                    "{seed} {hops} {node}"
                );
                assert!((bounded[node].low..=bounded[node].high).contains(&value));
            }
        }
    }
}

#[test]
fn cycles_and_grids_have_their_known_values() {
    let mean = Version::Mean { samples: 1000, random: Random::new(0, "") };
    for (nodes, (delta, total)) in
        (4u32..).zip([(1.0, 1.0), (0.5, 2.5), (1.0, 9.0), (1.0, 17.5), (2.0, 40.0), (1.5, 67.5)])
    {
        let cycle =
            Graph::from_edges(nodes as usize, (0..nodes).map(|node| (node, (node + 1) % nodes)));
        assert_eq!(deltas(&cycle, 5, UNLIMITED)[0].value, delta);
        assert!(
            (deltas(&cycle, 5, mean)[0].value - 8.0 * total / nodes.pow(4) as f32).abs() < 1e-7
        );
    }
    let right_and_down =
        |n: u32| [(n % 5 < 4).then_some((n, n + 1)), (n < 20).then_some((n, n + 5))];
    assert_eq!(
        deltas(&Graph::from_edges(25, (0..25).flat_map(right_and_down).flatten()), 8, UNLIMITED)[0]
            .value,
        4.0
    );
}

#[test]
fn the_sampled_mean_is_within_its_interval_of_the_exact_one() {
    let graph = Graph::from_edges(40, (0..40).flat_map(|n| [(n, (n + 1) % 40), (n, n * 7 % 40)]));
    let [exact, sampled] = [100_000, 2000]
        .map(|samples| deltas(&graph, 6, Version::Mean { samples, random: Random::new(0, "") }));
    let covered = exact.iter().zip(&sampled).filter(|(exact, sampled)| {
        exact.low == exact.high && (sampled.low..sampled.high).contains(&exact.value)
    });
    assert!(covered.count() >= 34);
}
