//! `renorm results`, and stages that gather.

use renorm_stage::Table;

use crate::fixture::{Project, SMALL};

#[test]
fn results_come_in_every_format() {
    let project = Project::with_data();
    let run = project.ok(&format!("run --json {SMALL} --set level=0,1 --set seed=0,1,2")).json();
    let rows = project.results("");
    assert_eq!(rows.len(), 6);
    assert_eq!(
        (&rows[4]["level"], &rows[4]["seed"], &rows[4]["model"]),
        (&1.into(), &1.into(), &"gcn".into())
    );
    assert!(rows[0]["embed_seconds"].is_null() && rows[4]["embed_seconds"].is_number());

    let accuracies: Vec<f64> = rows.iter().map(|row| row["accuracy"].as_f64().unwrap()).collect();
    let mean = accuracies[3..].iter().sum::<f64>() / 3.0;
    let deviation = (accuracies[3..].iter().map(|a| (a - mean).powi(2)).sum::<f64>() / 2.0).sqrt();
    let means = project.results("--over seed");
    assert!((means[1]["accuracy"].as_f64().unwrap() - mean).abs() < 1e-12 && means[1]["n"] == 3);
    assert!((means[1]["accuracy_std"].as_f64().unwrap() - deviation).abs() < 1e-12);
    assert!(project.ok("results").stdout.contains(&format!("{mean:.3} ± {deviation:.3}")));

    project.ok("results -o all.parquet");
    let table =
        Table::from_parquet(std::fs::read(project.path("all.parquet")).unwrap().into()).unwrap();
    assert_eq!(table.column::<f64>("accuracy").unwrap(), accuracies);
    project.ok("results -o all.csv --measures accuracy");
    assert!(
        project
            .read("all.csv")
            .starts_with("dataset,model,method,level,seed,epochs,device,accuracy\n")
    );

    project.ran(SMALL);
    assert_eq!(project.results(run["run"].as_str().unwrap()), rows);
    project.fails("results --over sead", 2, &["no axis `sead`"]);
}

#[test]
fn a_stage_gathers_over_an_axis() {
    let project = Project::with_data();
    project.write(
        "pipeline.yaml",
        project.read("pipeline.yaml") + "  summarize: {scores: score, over: seed}\n",
    );
    let sweep = format!("{SMALL} --set level=0,1");
    assert!(project.ran(&format!("{sweep} --set seed=0,1")).ends_with("score:4 summarize:2"));
    let rows = project.results("");
    let mean =
        (rows[2]["accuracy"].as_f64().unwrap() + rows[3]["accuracy"].as_f64().unwrap()) / 2.0;
    assert_eq!(rows[3]["mean_accuracy"], mean);
    assert_eq!(project.ran(&format!("{sweep} --set seed=1,0")), "");
    assert!(project.ran(&format!("{sweep} --set seed=0,1,2")).ends_with("score:2 summarize:2"));
}
