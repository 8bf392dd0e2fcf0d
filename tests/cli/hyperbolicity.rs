//! `renorm hyperbolicity`

use crate::fixture::Project;

#[test]
fn each_node_gets_its_delta_or_bounds_on_it() {
    let project = Project::new();
    project.write("kite.txt", "a b\nb c\nc d\nd a\nd e\ne f\n");
    project.ok("hyperbolicity kite.txt -o out.csv").says(&["delta nodes 0 2 1 4"]);
    assert!(project.read("out.csv").starts_with("id,delta,low,high\na,1.0,1.0,1.0\n"));
    project
        .ok("hyperbolicity kite.txt --budget 0 -o out.csv")
        .says(&["whose delta is a lower bound: 4"]);
    assert!(project.read("out.csv").contains("\na,0.0,0.0,2.0\n"));
    project.ok("hyperbolicity kite.txt --mean -o out.csv");
    assert!(project.read("out.csv").contains("\nb,0.03125,0.03125,0.03125\n"));
}

#[test]
#[ignore = "needs the published datasets"]
fn the_histograms_of_the_published_graphs() {
    let mut project = Project::new();
    project.environment.push(("RENORM_MIRROR", std::env::var("RENORM_MIRROR").unwrap()));
    for (graph, expected) in [
        ("cora", &[620, 506, 1315, 243, 24][..]),
        ("citeseer", &[1864, 405, 918, 115, 25]),
        ("pubmed", &[5993, 3900, 5636, 1944, 2244]),
        ("airport", &[150, 286, 2150, 602]),
        ("photo --hops 1", &[902, 1372, 5376]),
        ("cs", &[1204, 1974, 6161, 4417, 4577]),
        ("disease_lp", &[2665]),
    ] {
        let found = project.ok(&format!("hyperbolicity {graph} --json")).json();
        let counts: Vec<_> =
            found["histogram"].as_array().unwrap().iter().map(|bin| &bin["nodes"]).collect();
        assert!(
            counts.iter().copied().eq(expected) && found["inexact_nodes"] == 0,
            "{graph}: {found}"
        );
    }
}
