//! A pipeline's stages and what each reads, from left to right.

use crate::Numbers;
use crate::svg::{self, Canvas};

const BOX: (f64, f64) = (104.0, 40.0);
const GAP: (f64, f64) = (34.0, 18.0);

pub struct Stage {
    pub name: String,
    pub tasks: usize,
    /// The indices of earlier stages.
    pub reads: Vec<usize>,
}

pub fn svg(stages: &[Stage]) -> String {
    // A stage lies one column after the last that it reads, in the first free row.
    let mut cells: Vec<(usize, usize)> = Vec::new();
    for stage in stages {
        let column = stage.reads.iter().map(|&earlier| cells[earlier].0 + 1).max().unwrap_or(0);
        cells.push((column, cells.iter().filter(|cell| cell.0 == column).count()));
    }
    let (columns, rows) =
        cells.iter().fold((1, 1), |most, cell| (most.0.max(cell.0 + 1), most.1.max(cell.1 + 1)));
    let top = 12.0 * columns as f64;
    let corner = |index: usize| {
        (
            2.0 + cells[index].0 as f64 * (BOX.0 + GAP.0),
            top + cells[index].1 as f64 * (BOX.1 + GAP.1),
        )
    };

    let mut canvas = Canvas::default();
    for (index, stage) in stages.iter().enumerate() {
        for &earlier in &stage.reads {
            let ((x0, y0), (x1, y1)) = (corner(earlier), corner(index));
            let (x0, y0, y1) = (x0 + BOX.0, y0 + BOX.1 / 2.0, y1 + BOX.1 / 2.0);
            // A wire that skips columns arches over them.
            let skipped = (cells[index].0 - cells[earlier].0 - 1) as f64;
            let (reach, lift) =
                (GAP.0 * 0.5, if skipped > 0.0 { 34.0 + 11.0 * skipped } else { 0.0 });
            let d = format!(
                "M{x0},{y0}C{},{} {},{} {x1},{y1}",
                x0 + reach,
                y0 - lift,
                x1 - reach,
                y1 - lift
            );
            canvas.element("path", format_args!(r##"d="{d}" fill="none" stroke="#8796a5""##));
            canvas.dot((x1 - 1.5, y1), 2.5, "#8796a5");
        }
    }
    for (index, Stage { name, tasks, .. }) in stages.iter().enumerate() {
        let ((x, y), (width, height)) = (corner(index), BOX);
        canvas.element("rect", format_args!(r##"x="{x}" y="{y}" width="{width}" height="{height}" rx="5" fill="#eef4f9" stroke="#0072b2""##));
        canvas.text(
            (x + width / 2.0, y + 17.0),
            "middle",
            r#"font-weight="bold""#,
            &svg::shortened(name, 15),
        );
        let count = format!("{tasks} task{}", if *tasks == 1 { "" } else { "s" });
        canvas.text((x + width / 2.0, y + 32.0), "middle", r#"font-size="10""#, &count);
    }
    canvas.finish(
        columns as f64 * (BOX.0 + GAP.0) - GAP.0 + 4.0,
        top + rows as f64 * (BOX.1 + GAP.1),
        "The pipeline",
    )
}

pub fn numbers(stages: &[Stage]) -> Numbers {
    let mut numbers = Numbers::new(&["stage", "reads", "tasks"]);
    for Stage { name, tasks, reads } in stages {
        let reads: Vec<&str> = reads.iter().map(|&earlier| stages[earlier].name.as_str()).collect();
        numbers.push(&[name, &reads.join(" ")], &[*tasks as f64], &[]);
    }
    numbers
}

pub fn mermaid(stages: &[Stage]) -> String {
    let mut text = String::from("flowchart LR\n");
    for (index, stage) in stages.iter().enumerate() {
        // Mermaid reads HTML and Markdown even between quotes.
        let spell =
            |c: char| if c.is_alphanumeric() { c.into() } else { format!("#{};", c as u32) };
        let name: String = stage.name.chars().map(spell).collect();
        text += &format!("  s{index}[\"{name} ×{}\"]\n", stage.tasks);
        text.extend(stage.reads.iter().map(|read| format!("  s{read} --> s{index}\n")));
    }
    text
}

pub fn dot(stages: &[Stage]) -> String {
    let mut text = String::from("digraph pipeline {\n  rankdir=LR\n  node [shape=box]\n");
    for (index, stage) in stages.iter().enumerate() {
        let name = stage.name.replace('\\', "\\\\").replace('"', "\\\"");
        text += &format!("  s{index} [label=\"{name} ×{}\"]\n", stage.tasks);
        text.extend(stage.reads.iter().map(|read| format!("  s{read} -> s{index}\n")));
    }
    text + "}\n"
}
