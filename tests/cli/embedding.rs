//! `renorm embed` and `renorm renormalize`, and coordinates from files.

use std::collections::BTreeSet;
use std::fs;

use renorm_stage::Table;

use crate::fixture::Project;

/// With a generated graph in `data`, and its edges in `g.edge`.
fn with_edges() -> Project {
    let project = Project::with_data();
    let graph = crate::fixture::read_dataset(&project.path("data")).graph;
    project.write("g.edge", graph.edges().map(|(a, b)| format!("{b} {a}\n")).collect::<String>());
    project
}

/// The words of each line that is no comment.
fn rows(project: &Project, name: &str) -> Vec<Vec<String>> {
    let words = |line: &str| line.split_whitespace().map(String::from).collect();
    project.read(name).lines().filter(|line| !line.starts_with('#')).map(words).collect()
}

fn column(project: &Project, name: &str, index: usize) -> Vec<f64> {
    rows(project, name).iter().map(|row| row[index].parse().unwrap()).collect()
}

#[test]
fn text_and_parquet_edges_share_one_embedding() {
    let project = with_edges();
    let found = project.ok("embed g.edge --json --truth data/truth.inf_coord").json();
    let measure = |name: &str| found[name].as_f64().unwrap();
    assert!(measure("c_score") > 0.9 && measure("greedy_success") > 0.8, "{found}");
    assert!(measure("log_likelihood") > measure("true_log_likelihood"));
    assert!(project.read("g.inf_log").contains(&format!("{}\n", measure("beta"))));

    project.ok("embed data/edges.parquet -o out/v1.2 --truth data/truth.inf_coord");
    assert_eq!(project.records("embed").len(), 1);
    assert_eq!(rows(&project, "out/v1.2.inf_coord"), rows(&project, "g.inf_coord"));
    let table = Table::from_parquet(fs::read(project.path("g.inf_coord.parquet")).unwrap().into());
    assert_eq!(table.unwrap().column::<f64>("theta").unwrap(), column(&project, "g.inf_coord", 2));
}

#[test]
fn mercators_flags_have_their_meanings() {
    let project = with_edges();
    let embed = |flags: &str| {
        let found = project.ok(&format!("embed --json -o x {flags} g.edge")).json();
        (found, column(&project, "x.inf_coord", 1), column(&project, "x.inf_coord", 2))
    };
    let distinct =
        |kappa: &[f64]| kappa.iter().map(|k| (k * 1e3) as u64).collect::<BTreeSet<_>>().len();
    let (full, draft, fast) = (embed(""), embed("--effort draft"), embed("-f"));
    assert!(fast.2 == draft.2 && fast.2 != full.2 && embed("-s 1").2 != full.2);
    assert!(distinct(&fast.1) > 300 && distinct(&embed("-k").1) < 60);
    let fixed = embed("-b 2 -m").0;
    let mean_degree = 2.0 * fixed["edges"].as_f64().unwrap() / fixed["nodes"].as_f64().unwrap();
    assert_eq!(fixed["beta"], 2);
    assert!(
        (fixed["mu"].as_f64().unwrap() * mean_degree - std::f64::consts::FRAC_1_PI).abs() < 1e-9
    );
    let refined = embed("-r data/truth.inf_coord").0;
    assert_eq!(refined["beta"], 1.5);
    assert_eq!(embed("-r data/truth.inf_coord -b 3 -k").0["mu"], embed("-b 3 -k").0["mu"]);

    assert!(project.ok("embed -q -c -o quiet g.edge").stdout.is_empty());
    assert!(project.ok("embed -a -o screen g.edge").stdout.contains("log_likelihood"));
    assert!(!project.path("quiet.inf_log").exists() && !project.path("screen.inf_log").exists());
    assert_eq!(column(&project, "quiet.inf_coord_raw", 1), full.2);
}

#[test]
fn the_validation_files_compare_the_graph_with_its_model() {
    let project = with_edges();
    project.ok("embed -v g.edge");
    let files = ["inf_pconn", "inf_theta_density", "inf_vprop", "inf_vstat", "obs_vstat"];
    assert_eq!(
        files.map(|suffix| rows(&project, &format!("g.{suffix}"))[0].len()),
        [3, 3, 16, 13, 7]
    );
    let sum = |name, index| column(&project, name, index).iter().sum::<f64>();
    assert_eq!(sum("g.inf_vprop", 1), 2.0 * rows(&project, "g.edge").len() as f64);
    assert!((sum("g.inf_vprop", 2) / sum("g.inf_vprop", 1) - 1.0).abs() < 0.02);
    assert!(
        (sum("g.obs_vstat", 1) - 1.0).abs() + (sum("g.inf_theta_density", 1) - 1.0).abs() < 1e-9
    );
}

#[test]
fn files_of_an_earlier_embedding_do_not_stay() {
    let project = with_edges();
    project.ok("embed -v -c g.edge");
    project.ok("embed -q -b 3 g.edge");
    assert!(
        ["g.inf_log", "g.inf_vprop", "g.inf_coord_raw"]
            .iter()
            .all(|name| !project.path(name).exists())
    );
}

#[test]
fn a_graph_without_geometry_is_embedded_with_a_note() {
    let project = Project::new();
    project.write("star.edge", "hub a\nhub b\nhub c\nx y\nalone alone\n");
    let stderr = project.ok("embed star.edge").stderr;
    assert!(stderr.contains("little geometry") && stderr.contains("loops dropped: 1"), "{stderr}");
    assert_eq!(rows(&project, "star.inf_coord").len(), 7);
    assert_eq!(project.ok("embed -g --json star.edge").json()["beta"], 1.01);
}

#[test]
fn bad_input_is_named_and_nothing_is_lost() {
    let project = with_edges();
    project.write("bad.edge", "1 2\n3\n");
    project.fails("embed bad.edge", 2, &["bad.edge: line 2: expected the two ends"]);
    project.fails("embed absent.edge", 2, &["there is no file absent.edge"]);
    project.fails("embed g.edge -b 99", 2, &["--beta 99", "from 0.1 to 25"]);
    project.write("g.inf_coord", "# beta: 2\n# mu: 0.1\n0 1 1\n");
    project.fails("embed g.edge -o other -r g.inf_coord", 2, &["g.inf_coord", "have no row"]);
    project.fails("embed g.edge", 2, &["g.inf_coord was not written by", "--force"]);
    assert_eq!(rows(&project, "g.inf_coord").len(), 1);
    project.ok("embed g.edge --force");
    project.ok("embed g.edge -r g.inf_coord");
}

#[test]
fn each_level_is_written_with_its_blocks() {
    let project = with_edges();
    project.ok("renormalize data --levels 3 --coordinates data/truth.inf_coord -o levels");
    assert!(project.records("embed").is_empty());
    assert_eq!(rows(&project, "levels/level_3.inf_coord").len(), 50);
    let block = column(&project, "levels/blocks.txt", 3);
    let ends =
        |row: Vec<String>| row.iter().map(|end| end.parse().unwrap()).collect::<Vec<usize>>();
    let merged = |ends: Vec<usize>| ends.iter().map(|&end| block[end] as usize).collect();
    let links: BTreeSet<BTreeSet<usize>> =
        rows(&project, "g.edge").into_iter().map(ends).map(merged).collect();
    let replica = rows(&project, "levels/level_3.edge");
    assert!(
        replica.len() > 200
            && replica.into_iter().all(|row| links.contains(&BTreeSet::from_iter(ends(row))))
    );
    project.ok("embed levels/level_1.edge -r levels/level_1.inf_coord -o again");
    project.fails("renormalize data --levels 3 -o levels", 2, &["holds other data"]);
    project.ok("renormalize data --levels 1 --method lrg -o levels --force");
    assert_eq!(crate::fixture::files_under(&project.path("levels")).len(), 2);
}

#[test]
fn a_pipeline_takes_coordinates_from_a_file_or_from_the_generator() {
    let project = Project::with_data();
    project.write(
        "pipeline.yaml",
        "stages:
          generate: {nodes: 400, features: 50}
          download: {dataset: data}
          read_coordinates: {file: data/truth.inf_coord, nodes: download}
          a: {uses: renormalize, graph: generate, coordinates: generate}
          b: {uses: renormalize, graph: download, coordinates: read_coordinates}",
    );
    project.ok("run");
    assert_eq!(project.records("renormalize").len(), 1);
}
