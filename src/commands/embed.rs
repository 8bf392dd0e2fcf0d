//! `renorm embed`. The short flags are Mercator's.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use renorm_formats::mercator::{self, Origin};
use renorm_geometry::Coordinates;
use renorm_graph::{Ids, Nodes};
use renorm_stage::Table;

use super::files::{remove_stale, suffixed, write_file};
use super::graph::{GraphOptions, read_coordinates};
use super::options::EngineOptions;
use super::single::{Finished, Job};

/// The last line of the coordinates that this command writes.
const SIGNATURE: &str = "# Written by renorm embed\n";

/// The outputs of `validate`, and Mercator's names for them.
const VALIDATION: [(&str, &str); 5] = [
    ("links", ".inf_pconn"),
    ("angles", ".inf_theta_density"),
    ("nodes", ".inf_vprop"),
    ("expected", ".inf_vstat"),
    ("observed", ".obs_vstat"),
];

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    graph: GraphOptions,
    /// Write STEM.inf_coord and the rest [default: FILE without its extension]
    #[arg(short, long, value_name = "STEM")]
    output: Option<PathBuf>,
    /// `draft` is far cheaper, and keeps neighbourhoods together [default: full]
    #[arg(long, value_parser = ["draft", "full"], conflicts_with = "fast")]
    effort: Option<String>,
    /// Use this beta, in place of inferring it
    #[arg(short, long, value_name = "B")]
    beta: Option<f64>,
    /// Infer a beta above 1 only
    #[arg(short = 'g', long)]
    above_one: bool,
    /// Keep a draft's angles, but fit kappa to them
    #[arg(short, long)]
    fast: bool,
    /// Do not fit kappa to the final angles
    #[arg(short, long)]
    keep_kappa: bool,
    /// Use the closed form of mu for large graphs
    #[arg(short = 'm', long)]
    asymptotic_mu: bool,
    /// Polish the coordinates in this file, in place of starting anew
    #[arg(short, long, value_name = "FILE")]
    refine: Option<PathBuf>,
    /// [default: 0]
    #[arg(short, long, value_name = "S")]
    seed: Option<u64>,
    /// Where the sweeps run: cpu or cuda [default: cpu]
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// True coordinates, to report the C-score against
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,
    /// Also write the five validation files
    #[arg(short, long)]
    validate: bool,
    /// Also write STEM.inf_coord_raw, without ids or comments
    #[arg(short = 'c', long)]
    raw: bool,
    /// Write no STEM.inf_log; the screen has the same
    #[arg(short = 'a', long)]
    screen: bool,
    /// Print the measures as one JSON object
    #[arg(long)]
    json: bool,
    /// Replace a STEM.inf_coord that renorm did not write
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    engine: EngineOptions,
}

impl Arguments {
    pub fn execute(self) -> Result<ExitCode> {
        let stem = self.output.clone().unwrap_or_else(|| self.graph.path.with_extension(""));
        ensure!(
            !stem.to_string_lossy().ends_with('/'),
            "-o takes the start of a file's name, not a folder"
        );
        // Our own can be had again from the store. Another program's may have taken days.
        let path = suffixed(&stem, ".inf_coord");
        let foreign = |old: Vec<u8>| !old.ends_with(SIGNATURE.as_bytes());
        ensure!(
            self.force || !std::fs::read(&path).is_ok_and(foreign),
            "{} was not written by `renorm embed`; choose another stem with -o, or replace it with --force",
            path.display()
        );
        self.engine.run(&self.job(), |made| {
            if path.exists() {
                let extras =
                    VALIDATION.map(|file| file.1).into_iter().chain([".inf_log", ".inf_coord_raw"]);
                remove_stale(extras.map(|suffix| suffixed(&stem, suffix)))?;
            }
            self.write_coordinates(made, &stem)?;
            self.report(made, &stem)
        })
    }

    fn job(&self) -> Job {
        let (mut job, mut inputs) = (self.graph.job("embed"), String::from("graph: graph"));
        for (step, path) in [("start", &self.refine), ("truth", &self.truth)] {
            if let Some(path) = path {
                read_coordinates(&mut job, step, path);
                inputs += &format!(", {step}: {step}");
            }
        }
        job.step(&format!("embed: {{{inputs}}}"))
            .set("embed.effort", self.effort.as_deref().or(self.fast.then_some("draft")))
            .set("embed.beta", self.beta)
            .set("embed.min_beta", self.above_one.then_some(1.01))
            .set("embed.fit_kappa", (self.fast || self.keep_kappa).then_some(!self.keep_kappa))
            .set("embed.asymptotic_mu", [self.asymptotic_mu])
            .set("embed.device", &self.device)
            .set("embed.seed", self.seed);
        if self.validate {
            job.step("validate: {graph: graph, coordinates: embed}")
                .set("validate.seed", self.seed);
        }
        job
    }

    fn write_coordinates(&self, made: &Finished, stem: &Path) -> Result<()> {
        let Nodes { ids, .. } = made.output("graph", "nodes")?;
        let coordinates: Coordinates = made.output("embed", "coordinates")?;
        let record = made.record("embed")?;
        let time = |time: jiff::Timestamp| time.strftime("%Y/%m/%d %H:%M UTC").to_string();
        let origin = Origin {
            started: time(record.started),
            ended: time(record.started + jiff::SignedDuration::from_secs_f64(record.seconds)),
            seconds: record.seconds,
            edge_file: self.graph.path.display().to_string(),
        };
        let text = mercator::write_coordinates(&ids, &coordinates, &origin) + SIGNATURE;
        write_file(&suffixed(stem, ".inf_coord"), text)?;

        let Coordinates { beta, mu, radius, kappa, theta } = &coordinates;
        let points = |table: Table| {
            let table = table.with("kappa", kappa.clone()).with("theta", theta.clone());
            table.with("r", coordinates.hyperbolic_radii())
        };
        let table = points(Table::default().with_text("id", ids.iter()))
            .with_attribute("beta", beta)
            .with_attribute("mu", mu)
            .with_attribute("radius", radius);
        write_file(&suffixed(stem, ".inf_coord.parquet"), table.to_parquet()?)?;
        if self.raw {
            let text = as_text(None, &points(Table::default()))?;
            let (_header, rows) = text.split_once('\n').unwrap_or_default();
            write_file(&suffixed(stem, ".inf_coord_raw"), rows)?;
        }
        for (output, suffix) in VALIDATION.into_iter().filter(|_| self.validate) {
            let text =
                as_text((output == "nodes").then_some(&ids), &made.output("validate", output)?);
            write_file(&suffixed(stem, suffix), text?)?;
        }
        Ok(())
    }

    fn report(&self, made: &Finished, stem: &Path) -> Result<()> {
        let records = [made.record("graph")?, made.record("embed")?];
        let measures: IndexMap<_, _> = records.iter().flat_map(|record| &record.measures).collect();
        let lines: String =
            measures.iter().map(|(name, value)| format!("{name:20} {value}\n")).collect();
        let quiet = self.engine.resources.quiet;
        if !self.screen && !quiet {
            let notes = records.iter().flat_map(|record| &record.notes);
            let notes: String = notes.map(|note| format!("note: {note}\n")).collect();
            write_file(
                &suffixed(stem, ".inf_log"),
                format!("run {}\n{notes}{lines}", made.run.head.id),
            )?;
        }
        if self.json {
            let number = |(name, &value): (&String, &f64)| {
                (name.clone(), renorm_results::json_number(value))
            };
            let object: serde_json::Map<_, _> = measures.into_iter().map(number).collect();
            writeln!(std::io::stdout(), "{}", serde_json::Value::from(object))?;
        } else if !quiet {
            write!(std::io::stdout(), "{lines}")?;
        }
        Ok(())
    }
}

fn as_text(ids: Option<&Ids>, table: &Table) -> Result<String> {
    let columns = table.names().map(|name| Ok((name, table.column(name)?)));
    Ok(mercator::write_table(ids, &columns.collect::<Result<Vec<_>>>()?))
}
