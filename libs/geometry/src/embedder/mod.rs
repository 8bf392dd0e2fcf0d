//! Coordinates from links alone, in near-linear time.

mod anneal;
mod beta;
mod level;
mod matching;
mod polish;

use std::f64::consts::TAU;

use renorm_graph::{Graph, Random, structure};

use self::beta::Mixture;
use self::level::Level;
use self::polish::Polisher;
use crate::Coordinates;
use crate::circle::{self, Position};
use crate::field::{from_field_pull, to_field_pull};
use crate::mean_field::{self, MeanField};

pub fn tune(name: &str, default: f32) -> f32 {
    static V: std::sync::LazyLock<std::collections::HashMap<String, f32>> =
        std::sync::LazyLock::new(|| {
            std::env::vars().filter_map(|(k, v)| Some((k, v.parse().ok()?))).collect()
        });
    V.get(name).copied().unwrap_or(default)
}

pub struct Options {
    pub beta: Option<f64>,
    pub random: Random,
}

fn arrange(
    level: &Level,
    guide: Option<&[Position]>,
    beta: f32,
    depth: usize,
    total: usize,
    restarted: bool,
    random: Random,
) -> Vec<Position> {
    if level.nodes() <= 3 {
        let mut positions = guide.map_or(vec![0; level.nodes()], <[u32]>::to_vec);
        level.spread(&mut positions);
        return positions;
    }
    if !restarted && level.nodes() <= tune("RN", 200.0) as usize {
        let tries = (0..tune("R", 4.0) as usize)
            .map(|r| arrange(level, guide, beta, depth, total, true, random.named("try").of(r)));
        return tries
            .map(|p| (anneal::cost(level, &p), p))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap()
            .1;
    }
    let t0 = std::time::Instant::now();
    let blocks = matching::clusters(level, guide, random.named("matching"));
    let coarse_guide: Option<Vec<Position>> = guide.map(|x| {
        (0..blocks.count())
            .map(|b| {
                x[*blocks.members(b).iter().max_by_key(|&&m| level.sizes[m as usize]).unwrap()
                    as usize]
            })
            .collect()
    });
    let c = level.contracted(&blocks);
    let t1 = t0.elapsed();
    let coarse = arrange(
        &c,
        coarse_guide.as_deref(),
        beta,
        depth + 1,
        total,
        restarted,
        random.named("coarser"),
    );
    drop(c);
    let t0 = std::time::Instant::now();
    let inherited: Vec<Position> =
        blocks.block_of().iter().map(|&block| coarse[block as usize]).collect();
    let order = circle::order(&inherited);
    let level = level.renumbered(&order);
    let mut positions: Vec<Position> = order.iter().map(|&node| inherited[node as usize]).collect();
    let gap = (circle::TURN / level.nodes() as f64) as f32;
    level.spread(&mut positions);
    let smooths = if depth == 0 { tune("SM0", 4.0) } else { tune("SM", 4.0) } as usize;
    for i in 0..smooths {
        anneal::smooth(
            &level,
            &mut positions,
            gap * tune("RANGE", 8.0).powf(1.0 - i as f32 / smooths as f32),
        );
    }
    let (sweeps, temps) = if depth == 0 {
        (tune("S0", 100.0), [tune("H0", 2.0), tune("C0", 0.4)])
    } else {
        (tune("S", 30.0), [tune("H", 2.0), tune("C", 0.5)])
    };
    anneal::anneal(&level, &mut positions, beta, sweeps as usize, temps, random.named("anneal"));
    if tune("V", 0.0) > 1.0 && !restarted {
        eprintln!(
            "  depth {depth} n {} e {} coarsen {t1:.1?} refine {:.1?} cost {:.0}",
            level.nodes(),
            level.link_count(),
            t0.elapsed(),
            anneal::cost(&level, &positions)
        );
    }
    let mut result = vec![0; order.len()];
    order.iter().zip(positions).for_each(|(&node, position)| result[node as usize] = position);
    result
}

pub fn embed(graph: &Graph, options: Options, _progress: &dyn Fn(u64, u64)) -> Coordinates {
    let t = std::time::Instant::now();
    let lap = |what: &str| {
        if tune("V", 0.0) > 0.0 {
            eprintln!(" {what} {:.1?}", t.elapsed())
        }
    };
    let nodes = graph.nodes();
    let length = nodes as f64;
    let common = structure::common_neighbours(graph);
    lap("triangles");
    let beta = options.beta.unwrap_or_else(|| {
        Mixture::of(graph).beta_for(structure::clustering_from(graph, &common), [0.3, 25.0])
    });
    lap("beta");
    let model = MeanField::new(beta, length);
    let exponent = beta.max(1.0);
    let raw: Vec<f64> =
        (0..nodes).map(|node| exponent * (graph.degree(node) as f64).max(0.1).ln()).collect();
    let classes = mean_field::classes(raw.iter().copied(), 0.1 * exponent);
    let shift = model.shift_for(&classes, &classes, 2.0 * graph.edge_count() as f64);
    let mu = (shift / exponent).exp();
    let pulls: Vec<f64> = raw.iter().map(|pull| pull + shift / 2.0).collect();
    let reaches: Vec<f32> =
        pulls.iter().map(|pull| (pull / beta).exp() as f32 * tune("REACH", 1.0)).collect();
    let finest = Level::finest(graph, &common, &reaches);
    lap("finest");
    let mut positions = arrange(&finest, None, beta as f32, 0, nodes, false, options.random);
    for cycle in 0..tune("VC", 0.0) as usize {
        let next = arrange(
            &finest,
            Some(&positions),
            beta as f32,
            0,
            nodes,
            false,
            options.random.of(cycle),
        );
        if anneal::cost(&finest, &next) < anneal::cost(&finest, &positions) {
            positions = next
        }
    }
    drop(finest);
    lap("arrange");

    let order = circle::order(&positions);
    let sorted = graph.induced(&order);
    let mut polisher = Polisher {
        graph: &sorted,
        beta,
        positions: order.iter().map(|&node| positions[node as usize]).collect(),
        pulls: order
            .iter()
            .map(|&node| to_field_pull(pulls[node as usize], beta, length))
            .collect(),
    };
    let sweeps = tune("P", 12.0) as usize;
    polisher.sweep(0.0, options.random);
    for sweep in 0..sweeps {
        let (a, b) = (tune("PA", 3.0), tune("PB", 0.5));
        polisher.sweep(
            a * (b / a).powf(sweep as f32 / sweeps as f32),
            options.random.named("polish").of(sweep),
        );
    }
    polisher.sweep(0.0, options.random);
    lap("polish");
    let (mut kappa, mut theta) = (vec![0.0; nodes], vec![0.0; nodes]);
    for (rank, &node) in order.iter().enumerate() {
        kappa[node as usize] =
            (from_field_pull(polisher.pulls[rank], beta, length) / exponent).exp() / mu.sqrt();
        theta[node as usize] = circle::angle(polisher.positions[rank]);
    }
    Coordinates { beta, mu, radius: length / TAU, kappa, theta }
}
