//! What a coarsening method tells the trainer.

use anyhow::Result;
use renorm_stage::{Artifact, Table};
use serde::{Deserialize, Serialize};

use crate::Blocks;

/// Blocks of the original nodes, and how to train on them.
pub struct Recipe {
    pub blocks: Blocks,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Usage {
    /// A block is a node, with its members' mean features and commonest label.
    Pooled,
    /// A block is a node, with the features and label of a member drawn anew at each step.
    Resampled,
    /// Nodes stay as they are. Each step trains on the subgraph of this many blocks.
    Parts(usize),
    /// Nodes stay as they are, and the steps are fewer by this factor.
    Short(f64),
}

impl Usage {
    /// Whether the nodes of the graph to train on are the blocks.
    pub fn merges(self) -> bool {
        matches!(self, Self::Pooled | Self::Resampled)
    }
}

impl Artifact for Recipe {
    fn to_table(&self) -> Table {
        self.blocks.to_table().with_attribute("usage", self.usage)
    }

    fn from_table(table: &Table) -> Result<Self> {
        Ok(Self { blocks: Blocks::from_table(table)?, usage: table.attribute("usage")? })
    }
}
