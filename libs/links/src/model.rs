//! The ways to score a link, by name.

use renorm_gnn::Model;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::anchors::Anchor;
use crate::encoder::Space;
use crate::heuristics::Heuristic;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LinkModel {
    /// Radii anchored by coreness, on each backbone.
    #[default]
    IhuGat,
    IhuGcn,
    IhuSage,
    /// `ihu-gat` with other anchors.
    IhuDegree,
    IhuPagerank,
    IhuShuffled,
    IhuRandom,
    IhuConstant,
    /// `ihu-gat` with radii halfway between anchored and free.
    IhuBlend,
    /// `ihu-gat` at its first weights.
    Untrained,
    /// Free radii.
    Hgat,
    Hgcn,
    Hsage,
    /// Flat space.
    Gat,
    Gcn,
    Sage,
    CommonNeighbours,
    AdamicAdar,
    ResourceAllocation,
    PreferentialAttachment,
    Paths,
    Ppr,
    /// The cosine of the encoders' diffused noise.
    Diffusion,
    /// The frozen scorer.
    Best,
}

pub enum Method {
    Encoder(Model, Space),
    Heuristic(Heuristic),
    Scorer,
}

impl LinkModel {
    pub fn method(self) -> Method {
        let hyperbolic =
            |model, anchor, freedom| Method::Encoder(model, Space::Hyperbolic { anchor, freedom });
        match self {
            Self::IhuGat | Self::Untrained => hyperbolic(Model::Gat, Anchor::Coreness, 0.0),
            Self::IhuGcn => hyperbolic(Model::Gcn, Anchor::Coreness, 0.0),
            Self::IhuSage => hyperbolic(Model::Sage, Anchor::Coreness, 0.0),
            Self::IhuDegree => hyperbolic(Model::Gat, Anchor::Degree, 0.0),
            Self::IhuPagerank => hyperbolic(Model::Gat, Anchor::PageRank, 0.0),
            Self::IhuShuffled => hyperbolic(Model::Gat, Anchor::Shuffled, 0.0),
            Self::IhuRandom => hyperbolic(Model::Gat, Anchor::Random, 0.0),
            Self::IhuConstant => hyperbolic(Model::Gat, Anchor::Constant, 0.0),
            Self::IhuBlend => hyperbolic(Model::Gat, Anchor::Coreness, 0.5),
            Self::Hgat => hyperbolic(Model::Gat, Anchor::Constant, 1.0),
            Self::Hgcn => hyperbolic(Model::Gcn, Anchor::Constant, 1.0),
            Self::Hsage => hyperbolic(Model::Sage, Anchor::Constant, 1.0),
            Self::Gat => Method::Encoder(Model::Gat, Space::Flat),
            Self::Gcn => Method::Encoder(Model::Gcn, Space::Flat),
            Self::Sage => Method::Encoder(Model::Sage, Space::Flat),
            Self::CommonNeighbours => Method::Heuristic(Heuristic::CommonNeighbours),
            Self::AdamicAdar => Method::Heuristic(Heuristic::AdamicAdar),
            Self::ResourceAllocation => Method::Heuristic(Heuristic::ResourceAllocation),
            Self::PreferentialAttachment => Method::Heuristic(Heuristic::PreferentialAttachment),
            Self::Paths => Method::Heuristic(Heuristic::Paths),
            Self::Ppr => Method::Heuristic(Heuristic::PageRank),
            Self::Diffusion => Method::Heuristic(Heuristic::Diffusion),
            Self::Best => Method::Scorer,
        }
    }
}
