//! WikiCS, as published by Mernyei and Cangea (2020).

use anyhow::Result;
use renorm_graph::{Labels, Role};
use serde::Deserialize;

use crate::dataset::from_dense;
use crate::{Dataset, Files};

#[derive(Deserialize)]
struct Data {
    features: Vec<Vec<f32>>,
    labels: Vec<Option<u32>>,
    links: Vec<Vec<u32>>,
    train_masks: Vec<Vec<bool>>,
    val_masks: Vec<Vec<bool>>,
    test_mask: Vec<bool>,
}

/// Of the twenty published splits, the nodes get their roles from the first.
pub fn read(files: Files) -> Result<Dataset> {
    files.parse("data.json", |bytes| {
        let data: Data = serde_json::from_slice(bytes)?;
        let edges = (0..).zip(&data.links).flat_map(|(a, to)| to.iter().map(move |&b| (a, b)));
        let features = from_dense(&data.features)?;
        let mut dataset = Dataset::new(edges.collect(), Some(features), Labels(data.labels))?;
        for (role, mask) in [
            (Role::Train, data.train_masks.first()),
            (Role::Validation, data.val_masks.first()),
            (Role::Test, Some(&data.test_mask)),
        ] {
            let marked = (0..).zip(mask.into_iter().flatten()).filter(|&(_, &marked)| marked);
            dataset.assign(role, marked.map(|(node, _)| node))?;
        }
        Ok(dataset)
    })
}

#[cfg(test)]
mod tests {
    use renorm_graph::{Graph, Sparse};

    use super::*;

    #[test]
    fn links_become_undirected_and_the_first_split_is_kept() {
        let json = r#"{"features": [[0.5, 0], [0, -1], [0, 0]], "labels": [1, 0, 1],
            "links": [[0, 2], [2], [1]], "test_mask": [false, false, true],
            "train_masks": [[false, true, false], [true, false, false]],
            "val_masks": [[true, false, false], [false, true, false]], "stopping_masks": []}"#;
        let dataset = read(Files(&[("data.json".into(), json.into())].into())).unwrap();
        assert_eq!(dataset.graph, Graph::from_edges(3, [(0, 2), (1, 2)]));
        let rows = [vec![(0, 0.5)], vec![(1, -1.0)], vec![]];
        assert_eq!(dataset.features, Some(Sparse::from_rows(2, rows)));
        assert_eq!(dataset.nodes.roles, [Role::Validation, Role::Train, Role::Test].map(Some));
    }
}
