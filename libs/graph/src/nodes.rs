//! What a dataset says of its nodes, apart from features and labels.

use anyhow::{Result, bail};
use renorm_stage::{Artifact, Table};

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
    pub ids: Vec<u32>,
    pub roles: Vec<Option<Role>>,
}

impl Nodes {
    pub fn numbered(count: usize) -> Self {
        Self { ids: (0..count as u32).collect(), roles: vec![None; count] }
    }
}

impl Artifact for Nodes {
    fn to_table(&self) -> Table {
        let roles = self.roles.iter().map(|role| role.map_or("", Role::name));
        Table::default().with("id", self.ids.clone()).with_text("split", roles)
    }

    fn from_table(table: &Table) -> Result<Self> {
        let roles = table.text("split")?.into_iter().map(Role::parse).collect::<Result<_>>()?;
        Ok(Self { ids: table.column("id")?.to_vec(), roles })
    }
}
