//! The trainer's settings, `export` and `doctor`.

use crate::fixture::{Project, SMALL};

#[test]
fn early_stopping_keeps_the_best_weights() {
    let project = Project::with_data();
    let constant = "--set level=0 --set train.schedule=constant --set train.validation=0.3";
    project.ok(&format!("run {SMALL} {constant} --set epochs=2000 --set train.patience=10"));
    let [stopped] = &project.results("")[..] else { panic!() };
    let best = stopped["best_step"].as_u64().unwrap();
    assert!(best < 500 && stopped["steps"] == best + 10, "{stopped}");

    // Training for just that long gives the same weights, so nothing after it runs.
    assert_eq!(project.ran(&format!("{SMALL} {constant} --set epochs={best}")), "train:1");
}

#[test]
fn every_recipe_can_stop_early() {
    let project = Project::with_data();
    let recipes = "--set method=gr,resampled,arcs,short --set level=2 --set train.validation=0.3";
    project.ok(&format!("run {SMALL} {recipes} --set epochs=60"));
    assert!(project.results("").iter().all(|row| row["validation_loss"].as_f64().unwrap() < 1.5));
}

#[test]
fn balanced_classes_raise_the_macro_f1_of_a_rare_one() {
    let project = Project::with_data();
    project.edit_dataset("data", |dataset| {
        let rarest = (0..6).min_by_key(|&class| {
            dataset.labels.known().filter(|label| label.1 == class).count().abs_diff(35)
        });
        dataset.labels.0.iter_mut().for_each(|label| *label = Some(u32::from(*label == rarest)));
    });
    let timid = "--set level=0 --set epochs=100 --set train.weight_decay=0.2";
    project.ok(&format!("run {SMALL} {timid} --set train.class_weights=none,balanced"));
    let f1: Vec<f64> =
        project.results("").iter().map(|row| row["macro_f1"].as_f64().unwrap()).collect();
    assert!(f1[1] > f1[0] + 0.1, "{f1:?}");
}

#[test]
fn a_loss_that_is_no_number_fails_and_is_not_cached() {
    let project = Project::with_data();
    let diverging = format!("run {SMALL} --set epochs=1000000 --set train.learning_rate=1e30");
    project.fails(&diverging, 1, &["the loss became", "lower `learning_rate`"]);
    assert!(project.records("train").is_empty());
}

#[test]
#[cfg(not(feature = "cuda"))]
fn cuda_never_falls_back_to_the_cpu() {
    let project = Project::with_data();
    for stage in ["embed", "train", "transfer"] {
        project.fails(
            &format!("run {SMALL} --set {stage}.device=cuda"),
            1,
            &["built without CUDA"],
        );
        assert!(project.records(stage).is_empty());
    }
    assert!(project.ok("doctor").stdout.contains("format 1, 3 runs"));
    assert!(project.fails("doctor --require-gpu", 1, &[]).stdout.contains("built without CUDA"));
}

#[test]
fn export_takes_exactly_one_task() {
    let project = Project::with_data();
    project.ok(&format!("run {SMALL} --set model=gcn,sage"));
    project.fails("export -o weights.safetensors", 2, &["2 tasks fit; add --where model=gcn|sage"]);
    project.fails(
        "export -o weights.safetensors --where model=gat",
        2,
        &["`model` is one of gcn, sage in this run"],
    );
    project.fails(
        "export -o weights.safetensors --stage score --where model=gcn",
        2,
        &["no output `weights`"],
    );
    project.ok("export -o weights.safetensors --where model=sage");
    let bytes = std::fs::read(project.path("weights.safetensors")).unwrap();
    assert!(String::from_utf8_lossy(&bytes).contains("convs.1.lin_r.weight"));
    project.fails("export -o weights.safetensors --where model=gcn", 2, &["holds other data"]);
}
