//! What a dataset says of its nodes, apart from features and labels.

use anyhow::{Result, bail};
use renorm_stage::{Artifact, Table};

use crate::Ids;

/// A node's part in the split that was published with a dataset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Train,
    Validation,
    Test,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Train => "train",
            Self::Validation => "val",
            Self::Test => "test",
        }
    }

    /// Reads a role in any letter case; empty text is no role.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        Ok(Some(match text.trim().to_lowercase().as_str() {
            "" => return Ok(None),
            "train" | "training" => Self::Train,
            "val" | "valid" | "validation" => Self::Validation,
            "test" => Self::Test,
            _ => bail!("the split {text:?} is none of train, val and test"),
        }))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Nodes {
    /// Each node's id in the dataset's own files.
    pub ids: Ids,
    pub roles: Vec<Option<Role>>,
}

impl Nodes {
    pub fn numbered(count: usize) -> Self {
        Self::named((0..count).collect())
    }

    pub fn select(&self, nodes: &[u32]) -> Self {
        Self {
            ids: self.ids.select(nodes),
            roles: nodes.iter().map(|&node| self.roles[node as usize]).collect(),
        }
    }

    pub fn named(ids: Ids) -> Self {
        Self { roles: vec![None; ids.len()], ids }
    }
}

impl Artifact for Nodes {
    fn to_table(&self) -> Table {
        let roles = self.roles.iter().map(|role| role.map_or("", Role::name));
        Table::default().with_text("id", self.ids.iter()).with_text("split", roles)
    }

    fn from_table(table: &Table) -> Result<Self> {
        let roles = table.text("split")?.into_iter().map(Role::parse).collect::<Result<_>>()?;
        Ok(Self { ids: table.text("id")?.into_iter().collect(), roles })
    }
}
