//! Properties of every reader of edges, on seeded graphs and on damaged files.

use std::collections::BTreeSet;

use bytes::Bytes;
use renorm_graph::{Random, Sparse};

use crate::edges::{self, Edges, Options};
use crate::npz;
use crate::pickle::Pickle;

fn read(bytes: impl AsRef<[u8]>) -> anyhow::Result<Edges> {
    edges::read(&Bytes::copy_from_slice(bytes.as_ref()), &Options::default())
}

/// Nodes from 1 to 30, and pairs of them with loops and repeats.
const NODES: usize = 30;

fn pairs(mut random: Random) -> Vec<[usize; 2]> {
    (0..12 + random.below(40)).map(|_| [(); 2].map(|()| 1 + random.below(NODES))).collect()
}

/// The same graph in each format that declares its nodes.
fn files(pairs: &[[usize; 2]]) -> [String; 5] {
    let nodes = |line: fn(usize) -> String| (1..=NODES).map(line).collect::<String>();
    let edges = |line: fn(usize, usize) -> String| {
        pairs.iter().map(|&[a, b]| line(a, b)).collect::<String>()
    };
    [
        format!(
            "%%MatrixMarket matrix coordinate real general\n% remark\n30 30 {}\n{}",
            pairs.len(),
            edges(|a, b| format!("{a} {b} 0.5\n"))
        ),
        format!(
            "<?xml version='1.0'?>\n<graphml><key id='d' for='node' attr.name='x'><default>1</default></key><graph>{}{}</graph></graphml>",
            edges(|a, b| format!("<edge source='{a}' target=\"{b}\"/>\n")),
            nodes(|n| format!("<node id='{n}'><data key='d'>a &amp; b</data></node>\n"))
        ),
        format!(
            "Creator \"a [b]\"\ngraph [ # remark\n{}{}]",
            nodes(|n| format!("node [ id {} label \"{n}\" graphics [ id 5 ] ]\n", 100 - n)),
            edges(|a, b| format!("edge[source {} target {}]\n", 100 - a, 100 - b))
        ),
        format!(
            "*Vertices 30\r\n{}*Arcs\r\n{}",
            nodes(|n| format!("{n} \"{n}\" 0.1 0.2\r\n")),
            edges(|a, b| format!("{a} {b} 2\r\n"))
        ),
        format!(
            "% remark\n*network\n*vertices 30\n*edgeslist\n{}",
            edges(|a, b| format!("{a} {b} {b}\n"))
        ),
    ]
}

#[test]
fn every_format_gives_the_same_graph() {
    for seed in 0..50 {
        let pairs = pairs(Random::new(seed, "pairs"));
        let ordered = pairs
            .iter()
            .filter(|[a, b]| a != b)
            .map(|&[a, b]| (a.min(b) as u32 - 1, a.max(b) as u32 - 1));
        let expected: BTreeSet<(u32, u32)> = ordered.collect();
        for file in files(&pairs) {
            let Edges { graph, ids, .. } = read(&file).unwrap();
            assert!(
                ids.iter().eq((1..=NODES).map(|n| n.to_string()))
                    && graph.edges().eq(expected.clone()),
                "{file}"
            );
        }
        let row = |a| expected.iter().filter(move |edge| edge.0 == a).map(|edge| (edge.1, 1.0));
        let matrix =
            npz::write_sparse(&Sparse::from_rows(NODES, (0..NODES as u32).map(row))).unwrap();
        let graph = read(matrix).unwrap().graph;
        assert!(graph.nodes() == NODES && graph.edges().eq(expected));
    }
}

/// Cuts, repeats or overwrites a few bytes.
pub fn damaged(file: &[u8], random: &mut Random) -> Vec<u8> {
    let mut bytes = file.to_vec();
    for _ in 0..1 + random.below(3) {
        let at = random.below(bytes.len() + 1);
        let end = (at + random.below(12)).min(bytes.len());
        let words =
            ["\"", "\n", ",", "[", "]", "<", "*", "é", "-1", "99999999999", "1e999", "&", "#", " "];
        let new = match random.below(3) {
            0 => Vec::new(),
            1 => bytes[at..end].repeat(2),
            _ => words[random.below(words.len())].into(),
        };
        bytes.splice(at..end, new);
    }
    bytes
}

#[test]
fn a_damaged_file_gives_an_error_or_a_graph_within_its_size() {
    let mut random = Random::new(0, "damage");
    let texts = ["from;to\n\"a b\";c\nc;d\n".into(), "# x\n1 2\n2 3\n3 4\n".into()];
    for file in files(&pairs(random)).into_iter().chain(texts) {
        for _ in 0..1500 {
            let bytes = damaged(file.as_bytes(), &mut random);
            assert!(read(&bytes).map_or(true, |edges| edges.graph.edge_count() < bytes.len()));
        }
    }
    // A dictionary of lists, as Planetoid's graphs are.
    let pickled = b"\x80\x02}q\x00(K\x00]q\x01(K\x01K\x02eK\x01]q\x02K\x00au.";
    assert!(Pickle::read(pickled).is_ok());
    assert!(
        (0..5000).filter(|_| Pickle::read(&damaged(pickled, &mut random)).is_err()).count() > 4000
    );
}

#[test]
fn mistakes_in_graph_files_are_placed() {
    let deep = |open: &str| open.repeat(100);
    for (text, expected) in [
        (
            "%%MatrixMarket matrix coordinate pattern general\n3 4 1\n1 2\n".into(),
            "line 2: a matrix of adjacency is square",
        ),
        (
            "%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n".into(),
            "line 2 announces 2 entries, but 1 follow",
        ),
        (
            "%%MatrixMarket matrix coordinate pattern general\n3 3 1\n0 2\n".into(),
            "line 3: expected a row and a column from 1 to 3",
        ),
        (
            "%%MatrixMarket matrix coordinate pattern general\n999999999 999999999 1\n1 2\n".into(),
            "line 2: it declares 999999999 nodes",
        ),
        ("*Vertices 999999999\n*Edges\n1 2\n".into(), "line 1: it declares 999999999 nodes"),
        ("*Vertices 2\n*Edges\n1 3\n".into(), "line 3: expected vertices from 1 to 2"),
        (
            "graph [\nnode [ id 1 ]\nedge [ source 1 target 2 ] ]".into(),
            "line 3: an edge ends at \"2\", which is no node",
        ),
        (
            "graph [\nnode [ id 1 ]\nnode [ id 1 ] ]".into(),
            "line 3: the node \"1\" is declared on line 2 too",
        ),
        ("graph [\nnode [ id 1 ".into(), "line 2: the list \"node\" is never closed"),
        (deep("graph [ "), "line 1: lists nest over 64 deep"),
        (deep("<graphml>"), "line 1: elements nest over 64 deep"),
        ("<graphml><graph>\n<edge source='a'/>".into(), "line 2: the edge has no `target`"),
        (
            "<graphml><graph>\n<edge source='a' target='b'/>".into(),
            "line 2: the file ends inside an element",
        ),
        ("<?xml version='1.0'?>\n<gexf/>".into(), "line 2: this XML is \"gexf\", not GraphML"),
        ("<!DOCTYPE a [<!ENTITY b 'c'>]>\n<graphml>&b;</graphml>".into(), "line 2: "),
    ] {
        let text: String = text;
        let found = format!("{:#}", read(&text).err().unwrap());
        assert!(found.starts_with(expected), "{text} gave {found}");
    }
}
