//! `read`: a graph from a file of edges, with features and labels joined to it by id.

use anyhow::Result;
use renorm_formats::edges::{self, Edges};
use renorm_formats::nodes::{self, ENCODING, Joined, Options, Sources};
use renorm_graph::{Nodes, Role, kind, structure};
use renorm_stage::{
    Code, Input, Kind, Mistake, Needs, Output, Outputs, Stage, Table, Task, require,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Read {
    /// The file of edges.
    edges: String,
    /// The file of features.
    features: Option<String>,
    /// The file of labels.
    labels: Option<String>,
    /// Whether the first row of the edges names the columns. Told from the file if unset.
    header: Option<bool>,
    /// The column of each edge's first end, by its name or its number from 1.
    source: Option<String>,
    /// The column of each edge's second end.
    target: Option<String>,
    /// Accepts a few ids that are not numbers among many that are.
    text_ids: bool,
    /// In GML and Pajek, calls nodes by their numbers and not by their labels.
    numbered: bool,
    /// The column of ids. For two files that name it differently, both, separated by a comma.
    id_column: Option<String>,
    label_column: Option<String>,
    /// The column of the labels' file that says train, val or test.
    split_column: Option<String>,
    ignore_split: bool,
    /// Columns of features to leave out, separated by commas.
    ignore: Option<String>,
    /// Columns of features that are categories though they hold numbers, separated by commas.
    categorical: Option<String>,
    /// The one text, beside an empty cell, that stands for no label.
    unlabelled: Option<String>,
    largest_component: bool,
}

impl Stage for Read {
    const NAME: &str = "read";
    const CODE: &Code = &crate::CODE;
    const INPUTS: &[Input] = &[Input::optional("encoding", &[ENCODING])];
    const OUTPUTS: &[Output] = &[
        Output::new("graph", kind::GRAPH),
        Output::new("nodes", kind::NODES),
        Output::optional("features", kind::FEATURES),
        Output::optional("encoding", ENCODING),
        Output::optional("labels", kind::LABELS),
        Output::optional("classes", Kind::TABLE),
    ];

    fn check(&self) -> Result<(), Mistake> {
        require(self.source.is_some() || self.target.is_none(), "source", "set with `target`")?;
        require(self.target.is_some() || self.source.is_none(), "target", "set with `source`")?;
        require(
            self.source.is_none() || self.source != self.target,
            "target",
            "another column than `source`",
        )?;
        let named = self.source.as_ref().is_some_and(|name| name.parse::<usize>().is_err());
        require(!named || self.header != Some(false), "header", "true where columns are named")
    }

    fn needs(&self) -> Needs {
        let tables = [("features", &self.features), ("labels", &self.labels)];
        Needs::files(
            ["edges"].into_iter().chain(tables.iter().filter(|t| t.1.is_some()).map(|t| t.0)),
        )
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let [features, labels] = ["features", "labels"].map(|name| task.files.get(name));
        let (sources, encoding) = (
            Sources { edges: &task.files["edges"], features, labels },
            task.optional_input("encoding")?,
        );
        let Joined { edges, mut features, mut labels } =
            task.timed("read_seconds", || nodes::read(&sources, &self.options(), encoding))?;
        let Edges { mut graph, ids, records, loops, notes } = edges;
        let mut nodes = Nodes::named(ids);
        labels.iter_mut().for_each(|labels| nodes.roles = std::mem::take(&mut labels.roles));
        if self.largest_component {
            let kept = structure::largest_component(&graph);
            (graph, nodes) = (graph.induced(&kept), nodes.select(&kept));
            features.iter_mut().for_each(|(matrix, _)| *matrix = matrix.select_rows(&kept));
            labels
                .iter_mut()
                .for_each(|classified| classified.labels = classified.labels.select(&kept));
        }

        let mut outputs = Outputs { notes, ..Outputs::default() }
            .with("graph", &graph)
            .with("nodes", &nodes)
            .measure("nodes", graph.nodes() as f64)
            .measure("edges", graph.edge_count() as f64)
            .measure("records", records as f64)
            .measure("loops", loops as f64);
        if let Some((matrix, encoding)) = features {
            outputs = outputs
                .with("features", &matrix)
                .with("encoding", &encoding)
                .measure("inputs", matrix.width() as f64);
        }
        if let Some(nodes::Classified { labels, classes, .. }) = labels {
            outputs = (outputs.with("labels", &labels))
                .with("classes", &Table::default().with_text("name", classes.iter()))
                .measure("labelled", labels.known().count() as f64);
            for role in [Role::Train, Role::Validation, Role::Test] {
                let count = labels
                    .known()
                    .filter(|&(node, _)| nodes.roles[node as usize] == Some(role))
                    .count();
                outputs
                    .measures
                    .extend((count > 0).then(|| (format!("{}_labels", role.name()), count as f64)));
            }
        }
        Ok(outputs)
    }
}

impl Read {
    fn options(&self) -> Options {
        let ends = self.source.clone().zip(self.target.clone()).map(Into::into);
        let names = |list: &Option<String>| {
            list.iter().flat_map(|list| list.split(',')).map(|name| name.trim().into()).collect()
        };
        Options {
            edges: edges::Options {
                header: self.header,
                ends,
                text_ids: self.text_ids,
                numbered: self.numbered,
            },
            id_columns: names(&self.id_column),
            label_column: self.label_column.clone(),
            split_column: self.split_column.clone(),
            ignore_split: self.ignore_split,
            ignore: names(&self.ignore),
            categorical: names(&self.categorical),
            unlabelled: self.unlabelled.clone(),
        }
    }
}
