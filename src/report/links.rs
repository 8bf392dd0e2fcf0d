//! Link prediction: a table for each measure, and the illustration of anchoring.

use anyhow::Result;
use renorm_figures::chart::{Axis, Chart, Panel, Point};
use renorm_figures::{Figure, Numbers};
use renorm_stage::Table;

use super::sweep::{Sweep, spread};

const MEASURES: [(&str, &str); 9] = [
    ("hr50", "The share of the held-out edges that rank within 50 among their corruptions"),
    ("hr10", "The share that rank within 10"),
    ("mrr", "The mean of one over the rank"),
    ("auc", "The chance that a held-out edge scores above a non-edge"),
    ("hr50_low_degree", "HR@50 where an end has at most two observed links"),
    ("hr50_wide_gap", "HR@50 where the ends' percentiles of coreness differ by over a half"),
    ("radial_spread", "The interquartile range of the radii"),
    ("radial_discrimination", "The deviation of the mean radius between shells of coreness"),
    (
        "shell_monotonicity",
        "The share of the shells whose mean radius is at most that of the shell outside",
    ),
];

/// A column for each dataset, and a row for each combination of the other axes but the seed.
pub fn tables(sweep: &Sweep) -> Vec<Figure> {
    let dataset =
        sweep.run.axes.iter().position(|axis| ["dataset", "family"].contains(&&axis.name[..]));
    let table = |(name, meaning): (&str, &str)| {
        let rows: Vec<_> =
            sweep.rows.iter().filter(|row| sweep.measure(row, name).is_some()).collect();
        let axes = sweep.axes_of(sweep.measure(rows.first()?, name)?.0, &[dataset, sweep.seed]);
        let datasets: Vec<_> = Sweep::groups(rows.iter().copied(), dataset.as_slice())
            .into_iter()
            .map(|group| group[0])
            .collect();
        let titles: Vec<String> =
            datasets.iter().map(|row| sweep.spell(row, dataset.as_slice())).collect();
        let header =
            ["model"].into_iter().chain(titles.iter().map(String::as_str)).chain(["mean", "tasks"]);
        let mut numbers = Numbers::new(&header.collect::<Vec<_>>());
        for group in Sweep::groups(rows, &axes) {
            let found = || group.iter().filter_map(|row| Some((row, sweep.measure(row, name)?)));
            let mean_at = |place: Option<usize>| {
                let here =
                    found().filter(|(row, _)| dataset.and_then(|axis| row.point[axis]) == place);
                spread(&here.map(|(_, (_, value))| value).collect::<Vec<_>>()).0
            };
            let mut means: Vec<f64> = datasets
                .iter()
                .map(|row| mean_at(dataset.and_then(|axis| row.point[axis])))
                .collect();
            means.push(spread(&means).0);
            let tasks: Vec<String> = found().map(|(_, (task, _))| sweep.hash(task)).collect();
            numbers.push(&[&sweep.spell(group[0], &axes)], &means, &tasks);
        }
        Some(Figure {
            name: name.into(),
            caption: format!("{meaning}, as means over seeds."),
            svg: None,
            numbers,
        })
    };
    MEASURES.into_iter().filter_map(table).collect()
}

pub fn unfolding(sweep: &Sweep) -> Result<Option<Figure>> {
    let run = sweep.run;
    let Some(task) = run.tasks.iter().position(|task| run.stages[task.stage].uses == "unfold")
    else {
        return Ok(None);
    };
    let Some(table) = sweep.output::<Table>(task, "shells")? else { return Ok(None) };
    let column = |name| table.column::<f64>(name);
    let (nodes, anchored, continued) =
        (column("nodes")?, column("anchored")?, column("continued")?);
    let (percentiles, radii) = (column("percentile")?, column("radius")?);
    let sizes: Vec<f64> = nodes.chunk_by(|a, b| a == b).map(|graph| graph[0]).collect();
    let panel = |(anchor, continuation): (bool, bool)| {
        let line = |&size: &f64| {
            let fits = |&row: &usize| {
                (nodes[row], anchored[row] == 1.0, continued[row] == 1.0)
                    == (size, anchor, continuation)
            };
            let point = |row: usize| Point {
                x: percentiles[row],
                mean: radii[row],
                deviation: 0.0,
                tasks: vec![sweep.hash(task)],
            };
            (0..table.rows()).filter(fits).map(point).collect()
        };
        let title = format!(
            "{}, {} Continuation",
            if anchor { "anchored" } else { "raw" },
            if continuation { "with" } else { "without" }
        );
        Panel { title, lines: sizes.iter().map(line).collect() }
    };
    let axis = |name: &str| Axis { name: name.into(), logarithmic: false };
    let chart = Chart {
        x: axis("percentile of coreness"),
        y: axis("radius"),
        lines_by: "graph".into(),
        lines: sizes.iter().map(|nodes| format!("{nodes} nodes")).collect(),
        ordered: false,
        columns: 2,
        panels: [(true, true), (true, false), (false, true), (false, false)].map(panel).into(),
    };
    let caption = "The mean radius of each shell in two generated graphs, after plain averaging with nothing trained. A raw \
                   radius falls with the coreness itself, on a scale that fits the smaller graph.";
    Ok(Some(Figure {
        name: "unfolding".into(),
        caption: caption.into(),
        svg: Some(chart.svg()),
        numbers: chart.numbers(),
    }))
}
