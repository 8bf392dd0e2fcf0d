//! `read`: a graph from a file of edges.

use anyhow::Result;
use renorm_formats::edges::{self, Edges, Options};
use renorm_graph::{Nodes, kind, structure};
use renorm_stage::{Code, Input, Mistake, Needs, Output, Outputs, Stage, Task, require};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Read {
    edges: String,
    /// Told from the file if unset.
    header: Option<bool>,
    source: Option<String>,
    target: Option<String>,
    text_ids: bool,
    largest_component: bool,
}

impl Stage for Read {
    const NAME: &str = "read";
    const CODE: &Code = &crate::CODE;
    const INPUTS: &[Input] = &[];
    const OUTPUTS: &[Output] =
        &[Output::new("graph", kind::GRAPH), Output::new("nodes", kind::NODES)];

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
        Needs::file("edges")
    }

    fn run(&self, task: &Task) -> Result<Outputs> {
        let ends = self.source.clone().zip(self.target.clone()).map(Into::into);
        let options = Options { header: self.header, ends, text_ids: self.text_ids };
        let Edges { mut graph, mut ids, notes } = edges::read(&task.files["edges"], &options)?;
        if self.largest_component {
            let kept = structure::largest_component(&graph);
            (graph, ids) = (graph.induced(&kept), ids.select(&kept));
        }
        Ok(Outputs { notes, ..Outputs::default() }
            .with("graph", &graph)
            .with("nodes", &Nodes::named(ids))
            .measure("nodes", graph.nodes() as f64)
            .measure("edges", graph.edge_count() as f64))
    }
}
