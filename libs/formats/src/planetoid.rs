//! Cora, CiteSeer and PubMed, as published by Yang, Cohen and Salakhutdinov (2016).

use anyhow::{Result, ensure};
use renorm_graph::{Labels, Role, Sparse};

use crate::dataset::parse_lines;
use crate::pickle::Pickle;
use crate::{Dataset, Files};

const VALIDATION_NODES: u32 = 500;

pub fn read(files: Files) -> Result<Dataset> {
    let features = |part| files.parse(part, |bytes| Pickle::read(bytes)?.root().csr_matrix());
    let one_hot = |part| files.parse(part, |bytes| Pickle::read(bytes)?.root().array()?.matrix());
    let test =
        files.parse(".test.index", |bytes| parse_lines(bytes, |id| Ok(id.parse::<u32>()?)))?;
    let (nodes, edges) = files.parse(".graph", |bytes| adjacency_lists(&Pickle::read(bytes)?))?;
    ensure!(test.iter().all(|&node| (node as usize) < nodes), "a test node is not in the graph");

    let classes = in_node_order(nodes, &one_hot(".ally")?, &one_hot(".ty")?, &test)?;
    let labels = Labels((0..nodes).map(|node| classes.row(node).next().map(|e| e.0)).collect());
    let features = in_node_order(nodes, &features(".allx")?, &features(".tx")?, &test)?;
    let mut dataset = Dataset::new(edges, Some(features), labels)?;

    let train = one_hot(".y")?.rows() as u32;
    dataset.assign(Role::Train, 0..train)?;
    dataset.assign(Role::Validation, train..train + VALIDATION_NODES)?;
    dataset.assign(Role::Test, test)?;
    Ok(dataset)
}

fn adjacency_lists(pickle: &Pickle) -> Result<(usize, Vec<(u32, u32)>)> {
    let (mut nodes, mut edges) = (0, Vec::new());
    for (node, neighbours) in pickle.root().entries()? {
        nodes += 1;
        for neighbour in neighbours.items()? {
            edges.push((node.index()?, neighbour.index()?));
        }
    }
    Ok((nodes, edges))
}

/// Row `i` of `first` is node `i`, and row `j` of `rest` is node `test[j]`. Fifteen nodes of
/// CiteSeer are in neither, and get empty rows.
fn in_node_order(nodes: usize, first: &Sparse, rest: &Sparse, test: &[u32]) -> Result<Sparse> {
    let fits = first.width() == rest.width() && first.rows() <= nodes && rest.rows() == test.len();
    ensure!(fits, "the test rows do not fit the others");
    let mut origin = vec![None; nodes];
    (0..first.rows()).for_each(|row| origin[row] = Some((first, row)));
    test.iter().enumerate().for_each(|(row, &node)| origin[node as usize] = Some((rest, row)));
    let rows = origin.into_iter().map(|found| found.into_iter().flat_map(|(m, row)| m.row(row)));
    Ok(Sparse::from_rows(first.width(), rows))
}
