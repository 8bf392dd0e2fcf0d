//! The stages that pipelines can use, and the identity of their code.

use std::collections::BTreeMap;

use renorm_stage::{AnyStage, Code};

pub static STAGES: &[AnyStage] = &[
    AnyStage::of::<renorm_download::Download>(),
    AnyStage::of::<renorm_generate::Generate>(),
    AnyStage::of::<renorm_read::Read>(),
    AnyStage::of::<renorm_read::ReadCoordinates>(),
    AnyStage::of::<renorm_split::Split>(),
    AnyStage::of::<renorm_embed::Embed>(),
    AnyStage::of::<renorm_validate::Validate>(),
    AnyStage::of::<renorm_renormalize::Renormalize>(),
    AnyStage::of::<renorm_train::Train>(),
    AnyStage::of::<renorm_transfer::Transfer>(),
    AnyStage::of::<renorm_score::Score>(),
    AnyStage::of::<renorm_propagate::Propagate>(),
    AnyStage::of::<renorm_compare::Compare>(),
    AnyStage::of::<renorm_describe::Describe>(),
    AnyStage::of::<renorm_describe::TopologyError>(),
    AnyStage::of::<renorm_summarize::Summarize>(),
];

pub fn find(name: &str) -> Option<&'static AnyStage> {
    STAGES.iter().find(|stage| stage.name == name)
}

const LIBRARY_VERSIONS: &[(&str, &str)] =
    include!(concat!(env!("OUT_DIR"), "/library_versions.rs"));

/// The source hash of each crate under `code`, and the version of each numeric library.
pub fn identity(code: &Code) -> BTreeMap<String, String> {
    let mut parts = BTreeMap::from([(code.name.to_owned(), code.source.to_owned())]);
    for &library in code.libraries {
        let locked = LIBRARY_VERSIONS.iter().filter(|(name, _)| *name == library);
        parts.insert(library.into(), locked.map(|pair| pair.1).collect::<Vec<_>>().join(" "));
    }
    parts.extend(code.crates.iter().flat_map(|&below| identity(below)));
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn embeddings_do_not_depend_on_the_trainer_or_the_readers() {
        let (embed, train) = (identity(&renorm_embed::CODE), identity(&renorm_train::CODE));
        assert!(embed.contains_key("renorm-geometry") && embed.contains_key("renorm-graph"));
        assert!(!embed.contains_key("renorm-gnn") && !embed.contains_key("renorm-formats"));
        assert!(train.contains_key("renorm-gnn") && !train.contains_key("parquet"));
        assert_eq!(train["dfdx"], "0.13.0");
    }
}
