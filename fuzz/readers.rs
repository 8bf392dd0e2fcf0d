//! No file may make a reader panic, hang or ask for much memory. The first byte picks the reader.

#![no_main]

use std::collections::BTreeMap;

use bytes::Bytes;
use renorm_formats::nodes::{self, Options, Sources};
use renorm_formats::{Files, edges, ids, mercator, planetoid};

const EDGES: Bytes = Bytes::from_static(b"from,to\n0,1\n1,2\n2,3\n");

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((reader, file)) = input.split_first() else { return };
    let (file, options) = (Bytes::copy_from_slice(file), Options::default());
    let graph = EDGES;
    let table = |features, labels| {
        nodes::read(&Sources { edges: &graph, features, labels }, &options, None)
    };
    match reader % 6 {
        0 => drop(edges::read(&file, &options.edges)),
        1 => drop(table(Some(&file), None)),
        2 => drop(table(None, Some(&file))),
        3 => drop(mercator::read_coordinates(&file, &(0..4).collect())),
        4 => drop(ids::read(&file)),
        _ => {
            let names = ["allx", "ally", "graph", "test.index", "tx", "ty", "x", "y"];
            drop(planetoid::read(Files(&BTreeMap::from(
                names.map(|name| (format!("ind.fuzz.{name}"), file.clone())),
            ))));
        }
    }
});
