//! The graph and its replicas in the hyperbolic disk.

use anyhow::Result;
use renorm_figures::Figure;
use renorm_figures::disk::{self, Disk, Node};
use renorm_geometry::Coordinates;
use renorm_graph::{Graph, Labels, Random, Recipe};
use renorm_stage::Artifact;

use super::sweep::Sweep;
use crate::engine::Row;

/// What one disk shows at most: the largest hubs and a sample of the rest.
const MAX_NODES: usize = 1500;
const HUBS: usize = 150;
const MAX_EDGES: usize = 1200;
const MAX_FIGURES: usize = 12;

/// One for each graph, from the first seed of `gr`.
pub fn figures(sweep: &Sweep) -> Result<Vec<Figure>> {
    let is_gr = |row: &&Row| {
        sweep
            .method
            .and_then(|axis| sweep.value(row, axis))
            .is_none_or(|method| method.to_string() == "gr")
    };
    let replica_of = |row: &Row| sweep.measure(row, "replica_nodes").map(|(task, _)| task);
    let rows = sweep
        .rows
        .iter()
        .filter(is_gr)
        .filter(|row| sweep.measure(row, "renormalize_seconds").is_some());
    let Some(first) = rows.clone().find_map(replica_of) else { return Ok(Vec::new()) };
    let axes = sweep.axes_of(first, &[sweep.level, sweep.method, sweep.seed]);

    let mut figures = Vec::new();
    for rows in Sweep::groups(rows, &axes).into_iter().take(MAX_FIGURES) {
        let sources =
            &sweep.run.tasks[replica_of(rows[0]).expect("it has the other measure")].inputs;
        let (graph, coordinates) =
            (find(sweep, sources, "graph")?, find(sweep, sources, "coordinates")?);
        let (Some((_, graph)), Some((task, coordinates))) = (graph, coordinates) else { continue };
        let labels: Option<Labels> = find(sweep, sources, "labels")?.map(|found| found.1);
        let mut disks =
            vec![draw("whole", &graph, &coordinates, labels.as_ref(), sweep.hash(task))];

        for row in
            Sweep::groups(rows.iter().copied(), sweep.level.as_slice()).iter().map(|seeds| seeds[0])
        {
            let task = replica_of(row).expect("it has the other measure");
            let made = (
                sweep.output(task, "graph")?,
                sweep.output(task, "coordinates")?,
                sweep.output(task, "blocks")?,
            );
            if let (Some(graph), Some(coordinates), Some(Recipe { blocks, .. })) = made {
                let labels =
                    labels.as_ref().map(|labels| blocks.majority(labels, Random::new(0, "disk")));
                let title = sweep.level.map_or("replica".into(), |axis| sweep.spell(row, &[axis]));
                disks.push(draw(&title, &graph, &coordinates, labels.as_ref(), sweep.hash(task)));
            }
        }
        let name = sweep.spell(rows[0], &axes);
        figures.push(Figure {
            name: format!("disks_{}", figures.len() + 1),
            caption: format!(
                "{name}{}Geometric renormalization, coloured by commonest class, with hubs towards the centre. \
                 Past {MAX_NODES} nodes or {MAX_EDGES} edges, a sample is drawn.",
                if name.is_empty() { "" } else { ". " }
            ),
            svg: Some(disk::svg(&disks)),
            numbers: disk::numbers(&disks),
        });
    }
    Ok(figures)
}

/// The first of some tasks that has an output, and that output.
fn find<A: Artifact>(sweep: &Sweep, tasks: &[usize], output: &str) -> Result<Option<(usize, A)>> {
    let found = |&task: &usize| {
        Some(sweep.output(task, output).transpose()?.map(|artifact| (task, artifact)))
    };
    tasks.iter().find_map(found).transpose()
}

fn draw(
    title: &str,
    graph: &Graph,
    coordinates: &Coordinates,
    labels: Option<&Labels>,
    task: String,
) -> Disk {
    let (mut random, radii) = (Random::new(0, "disk"), coordinates.hyperbolic_radii());
    let mut shown: Vec<u32> = (0..graph.nodes() as u32).collect();
    shown.sort_by(|&a, &b| radii[a as usize].total_cmp(&radii[b as usize]));
    random.shuffle(shown.get_mut(HUBS..).unwrap_or_default());
    shown.truncate(MAX_NODES);
    // The hubs are drawn last.
    shown.reverse();
    let mut edges: Vec<_> = graph.induced(&shown).edges().collect();
    random.shuffle(&mut edges);
    edges.truncate(MAX_EDGES);

    let rim = shown.iter().map(|&node| radii[node as usize]).fold(f64::MIN_POSITIVE, f64::max);
    let node = |&node: &u32| Node {
        theta: coordinates.theta[node as usize],
        radius: radii[node as usize] / rim,
        class: labels.and_then(|labels| *labels.0.get(node as usize)?),
    };
    let title = format!("{title}: {} nodes", graph.nodes());
    Disk { title, nodes: shown.iter().map(node).collect(), edges, task }
}
