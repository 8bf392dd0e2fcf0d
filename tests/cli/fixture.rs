//! A folder with a pipeline, in which to run the binary.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use renorm_formats::{Dataset, Files, folder};
use renorm_stage::Table;
use serde_json::Value;

/// Sets the default pipeline to one quick task of each stage, on the dataset in `data`.
pub const SMALL: &str =
    "--set dataset=data --set model=gcn --set method=gr --set level=1 --set epochs=5";

pub struct Project {
    folder: tempfile::TempDir,
    pub environment: Vec<(&'static str, String)>,
}

pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// With the default pipeline.
    pub fn new() -> Self {
        Self::with_pipeline(include_str!("../../pipeline.yaml"))
    }

    pub fn with_pipeline(text: &str) -> Self {
        let project = Self { folder: tempfile::tempdir().unwrap(), environment: Vec::new() };
        project.write("pipeline.yaml", text);
        project
    }

    /// With the default pipeline, and a small generated dataset in `data`.
    pub fn with_data() -> Self {
        let project = Self::new();
        project.ok("generate --nodes 400 --features 50 -o data --store scratch");
        project
    }

    /// Someone else's folder, with the same pipeline and data and an empty store.
    pub fn colleague(&self) -> Self {
        let other = Self::with_pipeline(&self.read("pipeline.yaml"));
        for file in files_under(&self.path("data")) {
            let name = format!("data/{}", file.file_name().unwrap().display());
            other.write(&name, fs::read(file).unwrap());
        }
        other
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Offline and without proxies, so that no test reaches past the servers that it starts. Of
    /// two `--set`s of one name, the later holds.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_renorm"));
        command.args(arguments.split_whitespace()).current_dir(self.folder.path());
        command.env_clear().env("RENORM_OFFLINE", "1").envs(self.environment.clone());
        command
    }

    pub fn renorm(&self, arguments: &str) -> Finished {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Finished { code: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Finished {
        let finished = self.renorm(arguments);
        assert_eq!(finished.code, 0, "{}", finished.stderr);
        finished
    }

    /// Expects an exit status, and each of `phrases` in the message.
    #[track_caller]
    pub fn fails(&self, arguments: &str, code: i32, phrases: &[&str]) -> Finished {
        let finished = self.renorm(arguments);
        assert_eq!(finished.code, code, "{}", finished.stderr);
        for phrase in phrases {
            assert!(finished.stderr.contains(phrase), "no {phrase:?} in:\n{}", finished.stderr);
        }
        finished
    }

    /// Runs the pipeline, and says what was computed.
    #[track_caller]
    pub fn ran(&self, arguments: &str) -> String {
        self.ok(&format!("run --json {arguments}")).count("ran")
    }

    pub fn results(&self, arguments: &str) -> Vec<Value> {
        serde_json::from_str(&self.ok(&format!("results --format json {arguments}")).stdout)
            .unwrap()
    }

    /// Every record of a stage in the store, or of all if `stage` is empty.
    pub fn records(&self, stage: &str) -> Vec<Value> {
        let read = |path| {
            let mut file: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
            file["record"]["task"] = file["task"].take();
            file["record"].take()
        };
        let records = files_under(&self.path(".renorm/tasks")).into_iter().map(read);
        records.filter(|record| stage.is_empty() || record["task"]["stage"] == stage).collect()
    }

    /// The content hash of every output of a stage's records.
    pub fn hashes(&self, stage: &str) -> BTreeSet<String> {
        let records = self.records(stage);
        let outputs =
            records.iter().flat_map(|record| record["outputs"].as_object().unwrap().values());
        outputs.map(|output| output["content"].to_string()).collect()
    }

    /// The file of an output of a stage that has one record.
    pub fn artifact(&self, stage: &str, output: &str) -> PathBuf {
        let [record] = &self.records(stage)[..] else { panic!("not one record of {stage}") };
        let hash = record["outputs"][output]["blob"]["hash"].as_str().unwrap();
        self.path(&format!(".renorm/artifacts/{}/{hash}.parquet", &hash[..2]))
    }

    pub fn table(&self, stage: &str, output: &str) -> Table {
        Table::from_parquet(fs::read(self.artifact(stage, output)).unwrap().into()).unwrap()
    }

    pub fn edit_dataset(&self, name: &str, edit: impl FnOnce(&mut Dataset)) {
        let mut dataset = read_dataset(&self.path(name));
        edit(&mut dataset);
        for (file, bytes) in folder::write(&dataset).unwrap() {
            self.write(&format!("{name}/{file}"), bytes);
        }
    }
}

impl Finished {
    /// Expects each of `phrases` on standard output or error, whatever the spaces between words.
    #[track_caller]
    pub fn says(self, phrases: &[&str]) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        let words = all.split_whitespace().collect::<Vec<_>>().join(" ");
        phrases
            .iter()
            .for_each(|phrase| assert!(words.contains(phrase), "no {phrase:?} in:\n{all}"));
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// The stages with tasks in a state, as in `train:2 score:2`.
    pub fn count(&self, state: &str) -> String {
        let summary = self.json();
        let stages =
            summary["stages"].as_object().unwrap().iter().filter(|(_, counts)| counts[state] != 0);
        stages
            .map(|(name, counts)| format!("{name}:{}", counts[state]))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

pub fn read_dataset(path: &Path) -> Dataset {
    let file = |path: PathBuf| (path.display().to_string(), fs::read(&path).unwrap().into());
    folder::read(Files(&files_under(path).into_iter().map(file).collect::<BTreeMap<_, _>>()))
        .unwrap()
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

pub fn flip_a_byte(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(path, bytes).unwrap();
}
