//! `inspect`, `fit` and `predict`.

use renorm_graph::Random;

use crate::fixture::{Project, flip_a_byte};

const FILES: &str = "--edges edges.csv --features features.csv";
const NODES: usize = 300;

fn id(node: usize) -> String {
    match node {
        0 => "007".into(),
        1 => "Zoë Ann".into(),
        2 => "18446744073709551615".into(),
        3 => "=1+1".into(),
        4 => "@handle".into(),
        _ => format!("n{node}"),
    }
}

fn class(node: usize) -> &'static str {
    ["cat", "dog", "owl"][node % 3]
}

/// Three communities, whose features are noisy hints. The last node has no edge.
fn communities(seed: u64) -> Project {
    let (project, mut random) = (Project::new(), Random::new(seed, "communities"));
    let mut edges = String::from("source,target\n");
    for node in (0..NODES - 1).flat_map(|node| [node; 3]) {
        let other = if random.uniform() < 0.9 {
            node % 3 + 3 * random.below(NODES / 3 - 1)
        } else {
            random.below(NODES - 1)
        };
        edges += &format!("{},{}\n", id(node), id(other));
    }
    let mut row = |node: usize| {
        let colour =
            ["red", "tan", "grey"][if random.uniform() < 0.4 { node % 3 } else { random.below(3) }];
        format!(
            "{},{:.2},{colour}\n",
            id(node),
            1000.0 + (node % 3) as f64 + 4.0 * random.uniform()
        )
    };
    project.write("edges.csv", edges);
    project.write(
        "features.csv",
        format!("id,weight,colour\n{}", (0..NODES).map(&mut row).collect::<String>()),
    );
    let labels: String = (0..200).map(|node| format!("{},{}\n", id(node), class(node))).collect();
    project.write("labels.csv", format!("id,label\n{labels}"));
    project
}

/// On the nodes that have no label.
fn accuracy(predictions: &str) -> f64 {
    let right = (200..NODES)
        .filter(|&node| predictions.contains(&format!("\n{},{},", id(node), class(node))));
    right.count() as f64 / (NODES - 200) as f64
}

#[test]
fn every_node_gets_a_row_under_its_own_id() {
    let project = communities(0);
    let report = project.ok(&format!("fit {FILES} --labels labels.csv -o model --json"));
    let report = report
        .says(&[
            "nodes that have no edges: 1",
            "encoded as categories: \"colour\"",
            "nodes with no label: 100",
        ])
        .json();
    let share = |name: &str| report[name].as_f64().unwrap();
    assert!(
        share("accuracy") > share("features_only_accuracy")
            && share("features_only_accuracy") > share("majority_accuracy")
    );
    assert_eq!(
        (&report["test_labels"], &report["classes"][2]["name"]),
        (&30.into(), &"owl".into())
    );

    project
        .ok(&format!("predict model {FILES} -o out.csv --representations hidden.tsv"))
        .says(&["an apostrophe"]);
    let out = project.read("out.csv");
    assert!(out.starts_with("id,label,p_cat,p_dog,p_owl\n") && out.lines().count() == NODES + 1);
    for id in ["007", "Zoë Ann", "18446744073709551615", "'=1+1", "@handle", "n299"] {
        assert!(out.contains(&format!("\n{id},")), "{id}");
    }
    assert!(accuracy(&out) > 0.9);
    assert!(project.read("hidden.tsv").lines().all(|line| line.split('\t').count() == 33));
    assert!(project.ok(&format!("predict model {FILES} --verbatim")).stdout.contains("\n=1+1,"));
    assert_eq!(project.ok("runs --json").json().as_array().unwrap().len(), 3);
}

#[test]
fn a_model_works_elsewhere_on_another_graph() {
    let (first, other) = (communities(0), communities(1));
    first.ok(&format!("fit {FILES} --labels labels.csv -o {}", other.path("model").display()));
    assert!(accuracy(&other.ok(&format!("predict model {FILES}")).stdout) > 0.9);
    other.fails("predict model --edges edges.csv", 2, &["give --features"]);
    other.fails(
        "predict model --edges edges.csv --features labels.csv",
        2,
        &["labels.csv: the model needs the columns"],
    );
    other.fails(&format!("predict model {FILES} -o labels.csv"), 2, &["holds other data"]);
    flip_a_byte(&other.path("model/model-weights.parquet"));
    other.fails(&format!("predict model {FILES}"), 2, &["model-weights.parquet is damaged"]);
}

#[test]
fn tables_as_people_save_them_give_the_same_predictions() {
    let (clean, messy) = (communities(0), communities(0));
    for name in ["edges.csv", "features.csv", "labels.csv"] {
        let text = clean.read(name).replace(',', "\";\"").replace('.', ",");
        let mut rows: Vec<String> = text.lines().map(|line| format!("\"{line}\"\r\n")).collect();
        let header = rows.remove(0).to_uppercase();
        rows.push("\r\n".into());
        Random::new(0, name).shuffle(&mut rows);
        messy.write(name, format!("\u{feff}Our data;\r\n\r\n{header}{}", rows.concat()));
    }
    let [clean, messy] = [clean, messy].map(|project| {
        project.ok(&format!("fit {FILES} --labels labels.csv -o model"));
        project.ok(&format!("predict model {FILES}")).stdout
    });
    assert_eq!(clean, messy);
}

#[test]
fn test_labels_change_nothing_but_the_score() {
    let project = communities(0);
    let [right, wrong] = [0, 1].map(|shift| {
        let row = |node: usize| match node / 50 {
            0 => format!("{},{},test\n", id(node), class(node + shift)),
            part => format!(
                "{},{},{}\n",
                id(node),
                class(node),
                if part == 1 { "val" } else { "train" }
            ),
        };
        project.write(
            "labels.csv",
            format!("id,label,split\n{}", (0..200).map(row).collect::<String>()),
        );
        let report = project.ok(&format!("fit {FILES} --labels labels.csv -o model --json")).json();
        assert_eq!((&report["split"], &report["training_labels"]), (&"own".into(), &100.into()));
        (report["accuracy"].as_f64().unwrap(), project.ok(&format!("predict model {FILES}")).stdout)
    });
    assert!(right.0 > 0.8 && wrong.0 < 0.2 && right.1 == wrong.1);
}

#[test]
fn without_features_a_model_holds_for_its_own_graph_only() {
    let (project, other) = (communities(0), communities(1));
    for (choice, least) in [("", 0.9), ("--model gcn --level 0,1", 0.8)] {
        project.ok(&format!("fit --edges edges.csv --labels labels.csv -o model {choice}"));
        let out =
            project.ok("predict model --edges edges.csv --representations hidden.parquet").stdout;
        assert!(accuracy(&out) > least, "{}", accuracy(&out));
        let elsewhere = format!("predict model --edges {}", other.path("edges.csv").display());
        project.fails(&elsewhere, 2, &["holds for its own graph only"]);
    }
}

#[test]
fn a_handful_of_labels_is_all_used() {
    let project = communities(0);
    project.write("labels.csv", "n6,cat\nn7,dog\n");
    for features in ["", "--features features.csv"] {
        project
            .ok(&format!("fit --edges edges.csv {features} --labels labels.csv -o model"))
            .says(&["its accuracy is unknown"]);
    }
    project.write("labels.csv", "n6,cat\nn7,cat\n");
    project.fails(
        "fit --edges edges.csv --labels labels.csv -o model",
        2,
        &["labels.csv: every label is \"cat\""],
    );
    project.write("labels.csv", "id,label\n6,cat\n");
    project.fails(
        "fit --edges edges.csv --labels labels.csv -o model",
        2,
        &["edges.csv and labels.csv: the two share no ids"],
    );
}

#[test]
fn a_large_graph_trains_small_at_a_level_that_validation_picks() {
    let project = Project::new();
    project.ok("generate --nodes 60000 --features 100 -o data");
    let files =
        "--edges data/edges.parquet --features data/features.npz --labels data/nodes.parquet";
    let report = project.ok(&format!("fit {files} -o model --epochs 40 --json")).json();
    let candidates = report["candidates"].as_array().unwrap();
    assert_eq!(candidates.iter().map(|c| &c["level"]).collect::<Vec<_>>(), [2, 4, 2, 4]);
    let best = candidates.iter().max_by(|a, b| {
        a["validation_accuracy"].as_f64().partial_cmp(&b["validation_accuracy"].as_f64()).unwrap()
    });
    assert!(best.unwrap()["level"] == report["level"] && report["accuracy"].as_f64() > Some(0.85));
}

#[test]
fn inspect_counts_and_judges() {
    let project = Project::new();
    project.write("kite.txt", "a b\nb c\nc a\nc d\nd d\nb a\nx y\n");
    let found = project.ok("inspect kite.txt --json").json();
    for (name, value) in [
        ("nodes", 6),
        ("edges", 5),
        ("records", 7),
        ("loops", 1),
        ("components", 2),
        ("largest_edges", 4),
        ("max_degree", 3),
    ] {
        assert_eq!(found[name], value, "{name}");
    }
    assert_eq!(found["clustering"], (2.0 + 1.0 / 3.0) / 3.0);

    project.ok("generate --nodes 2000 --beta 2 -o geometric");
    assert_eq!(project.ok("inspect geometric --json").json()["suits"], true);
    project.write(
        "parity.csv",
        (0..2000).map(|node| format!("{node},{}\n", node % 2)).collect::<String>(),
    );
    project.ok("inspect geometric/edges.parquet --labels parity.csv").says(&["homophily is low"]);
    communities(0).ok("inspect edges.csv --labels labels.csv").says(&["geometry is weak"]);
}
