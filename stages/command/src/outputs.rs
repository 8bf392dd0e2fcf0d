//! Checks the files that a program wrote, and makes artifacts of them.

use anyhow::{Context, Result, ensure};
use renorm_formats::columns::Columns;
use renorm_geometry::{COORDINATES, Coordinates};
use renorm_graph::{Blocks, Graph, Predictions, Recipe, Sparse, Usage, kind};
use renorm_stage::{Artifact, Bytes, Kind, Outputs, Scores, Table, Task};

/// Each output's name, kind and file.
pub fn check(mut made: Vec<(&str, Kind, Bytes)>, task: &Task) -> Result<Outputs> {
    // A graph beside blocks is the graph of those blocks.
    made.sort_by_key(|output| output.1 != kind::BLOCKS);
    let tables = task.inputs.values().flatten().map(|member| &member.table);
    let nodes_of = |table: &Table| match table.attribute::<usize>("width") {
        Ok(_) => Some(table.rows()),
        Err(_) => table.attribute("nodes").ok(),
    };
    let mut checker = Checker {
        sizes: tables.filter_map(nodes_of).collect(),
        blocks: None,
        measures: Vec::new(),
    };
    let mut outputs = Outputs::default();
    for (name, kind, bytes) in made {
        let table = Columns::read(&bytes).and_then(|columns| checker.artifact(kind, &columns));
        outputs = outputs.with(
            name,
            &table.with_context(|| format!("the output `{name}` is no valid {}", kind.0))?,
        );
    }
    Ok(Outputs { measures: checker.measures, ..outputs })
}

struct Checker {
    /// The numbers of nodes that the inputs have.
    sizes: Vec<usize>,
    blocks: Option<usize>,
    measures: Vec<(String, f64)>,
}

fn indices(columns: &Columns, name: &str, limit: usize) -> Result<Vec<u32>> {
    let index = |cell: f64| {
        (cell.fract() == 0.0 && (0.0..limit as f64).contains(&cell)).then_some(cell as u32)
    };
    columns.numbers(name, &format!("a whole number below {limit}"), index)
}

fn reals(columns: &Columns, name: &str) -> Result<Vec<f64>> {
    columns.numbers(name, "a finite number", |cell| cell.is_finite().then_some(cell))
}

impl Checker {
    fn artifact(&mut self, kind: Kind, columns: &Columns) -> Result<Table> {
        let rows = columns.rows();
        if [kind::PREDICTIONS, kind::BLOCKS, kind::FEATURES, COORDINATES].contains(&kind) {
            let mut sizes = self.sizes.iter().chain(&self.blocks).peekable();
            let expected = sizes.peek().copied().copied();
            ensure!(
                expected.is_none() || sizes.any(|&nodes| nodes == rows),
                "it has {rows} rows, but there are {} nodes",
                expected.unwrap_or(0)
            );
            let in_order = !columns.has("node")
                || indices(columns, "node", rows)?.into_iter().eq(0..rows as u32);
            ensure!(in_order, "its rows must be in the order of the nodes");
        }
        Ok(match kind {
            kind::PREDICTIONS => {
                let share = |cell: f64| (0.0..=1.0001).contains(&cell).then_some(cell as f32);
                let probabilities = match columns.has("probability") {
                    true => columns.numbers("probability", "from 0 to 1", share)?,
                    false => vec![1.0; rows],
                };
                Predictions {
                    labels: indices(columns, "label", 1 << 31)?,
                    probabilities,
                    distributions: None,
                }
                .to_table()
            }
            kind::BLOCKS => {
                let blocks = Blocks::new(indices(columns, "block", rows)?);
                let empty = (0..blocks.count()).find(|&block| blocks.members(block).is_empty());
                ensure!(
                    empty.is_none(),
                    "block {} has no node; number the blocks from 0, without gaps",
                    empty.unwrap_or(0)
                );
                self.blocks = Some(blocks.count());
                Recipe { blocks, usage: Usage::Pooled }.to_table()
            }
            kind::GRAPH => {
                let known = self.blocks.or(self.sizes.iter().copied().max());
                let [a, b] = ["src", "dst"]
                    .map(|end| indices(columns, end, known.unwrap_or(1_000_000 + 100 * rows)));
                let (a, b) = (a?, b?);
                let nodes =
                    known.unwrap_or(a.iter().chain(&b).max().map_or(0, |&last| last as usize + 1));
                Graph::from_edges(nodes, a.into_iter().zip(b)).to_table()
            }
            kind::FEATURES => features(columns)?.to_table(),
            COORDINATES => coordinates(columns)?.to_table(),
            Kind::TABLE => any_table(columns)?,
            _ => {
                let scores = Scores::from_iter(
                    columns.text("measure")?.into_iter().zip(reals(columns, "value")?),
                );
                self.measures.extend(scores.0.iter().cloned());
                scores.to_table()
            }
        })
    }
}

/// Dense lists of `values`, or sparse ones beside `columns`.
fn features(table: &Columns) -> Result<Sparse> {
    let values = table.lists("values")?;
    let dense = || values.iter().map(|row| (0..row.len()).map(|at| at as f64).collect()).collect();
    let columns: Vec<Vec<f64>> =
        if table.has("columns") { table.lists("columns")? } else { dense() };
    let mut offsets = vec![0];
    for (row, (columns, values)) in columns.iter().zip(&values).enumerate() {
        let whole = columns.iter().all(|&column| f64::from(column as u32) == column);
        ensure!(
            whole && columns.len() == values.len(),
            "row {row}: `columns` does not fit `values`"
        );
        offsets.push(offsets[row] + values.len());
    }
    let columns: Vec<u32> = columns.iter().flatten().map(|&column| column as u32).collect();
    let values: Vec<f32> = values.iter().flatten().map(|&value| value as f32).collect();
    Sparse::from_csr(
        columns.iter().max().map_or(0, |&last| last as usize + 1),
        &offsets,
        &columns,
        &values,
    )
}

/// `beta` and `mu` are columns with one value throughout.
fn coordinates(columns: &Columns) -> Result<Coordinates> {
    let positive = |name| {
        columns.numbers(name, "above 0", |cell| (cell > 0.0 && cell.is_finite()).then_some(cell))
    };
    let first = |name| positive(name)?.first().copied().context("it has no rows");
    let (kappa, turn) = (positive("kappa")?, std::f64::consts::TAU);
    let theta = reals(columns, "theta")?.into_iter().map(|angle| angle.rem_euclid(turn)).collect();
    Ok(Coordinates {
        beta: first("beta")?,
        mu: first("mu")?,
        radius: kappa.len() as f64 / turn,
        kappa,
        theta,
    })
}

fn any_table(columns: &Columns) -> Result<Table> {
    ensure!(!columns.names().is_empty(), "it has no columns");
    columns.names().iter().try_fold(Table::default(), |table, name| {
        Ok(match (columns.numbers(name, "a number", Some), columns.lists(name)) {
            (Ok(numbers), _) => table.with(name, numbers),
            (_, Ok(lists)) => {
                let ends = lists
                    .iter()
                    .scan(0, |end, list| Some(*end + list.len()).inspect(|&next| *end = next));
                table.with_lists(
                    name,
                    &[0].into_iter().chain(ends).collect::<Vec<_>>(),
                    lists.concat(),
                )
            }
            _ => table.with_text(name, columns.text(name)?),
        })
    })
}
