//! Graphs in the hyperbolic disk, with their nodes coloured by class.

use crate::Numbers;
use crate::svg::{self, Canvas, FAINT};

const CELL: f64 = 184.0;
const RADIUS: f64 = 84.0;
const COLUMNS: usize = 6;

pub struct Disk {
    pub title: String,
    pub nodes: Vec<Node>,
    /// Indices into `nodes`.
    pub edges: Vec<(u32, u32)>,
    /// The hash of the task that made the coordinates.
    pub task: String,
}

pub struct Node {
    pub theta: f64,
    /// From 0 at the centre to 1 at the rim.
    pub radius: f64,
    pub class: Option<u32>,
}

pub fn svg(disks: &[Disk]) -> String {
    let (mut canvas, height) = (Canvas::default(), CELL + 18.0);
    for (index, Disk { title, nodes, edges, .. }) in disks.iter().enumerate() {
        let centre = (
            ((index % COLUMNS) as f64 + 0.5) * CELL,
            (index / COLUMNS) as f64 * height + CELL / 2.0,
        );
        let at = |radius: f64, theta: f64| {
            (centre.0 + RADIUS * radius * theta.cos(), centre.1 - RADIUS * radius * theta.sin())
        };
        let (x, y) = centre;
        canvas.element(
            "circle",
            format_args!(r#"cx="{x}" cy="{y}" r="{}" fill="none" stroke="{FAINT}""#, RADIUS + 3.0),
        );
        // A geodesic dives towards the centre, the deeper the wider the angle that it spans.
        let curve = |&(a, b): &(u32, u32)| {
            let (a, b) = (&nodes[a as usize], &nodes[b as usize]);
            let turn = (b.theta - a.theta).sin().atan2((b.theta - a.theta).cos());
            let depth = a.radius.min(b.radius) * (1.0 - (turn.abs() / std::f64::consts::PI).sqrt());
            let [(x0, y0), (x1, y1), (x2, y2)] =
                [at(a.radius, a.theta), at(depth, a.theta + turn / 2.0), at(b.radius, b.theta)];
            format!("M{x0:.1},{y0:.1}Q{x1:.1},{y1:.1} {x2:.1},{y2:.1}")
        };
        let curves: String = edges.iter().map(curve).collect();
        canvas.element(
            "path",
            format_args!(
                r##"d="{curves}" fill="none" stroke="#777" stroke-width="0.15" opacity="0.6""##
            ),
        );
        let size = (24.0 / (nodes.len() as f64).sqrt()).clamp(0.7, 2.0);
        for node in nodes {
            let colour = node.class.map_or("#bbb", |class| svg::category(class as usize));
            canvas.dot(at(node.radius, node.theta), size * (2.2 - 1.3 * node.radius), colour);
        }
        canvas.text((x, y + CELL / 2.0 + 11.0), "middle", "", &svg::shortened(title, 30));
    }
    let (columns, rows) = (disks.len().min(COLUMNS), disks.len().div_ceil(COLUMNS));
    canvas.finish(columns as f64 * CELL, rows as f64 * height, "The graph in the hyperbolic disk")
}

pub fn numbers(disks: &[Disk]) -> Numbers {
    let mut numbers = Numbers::new(&["disk", "theta", "radius", "class", "task"]);
    for Disk { title, nodes, task, .. } in disks {
        for node in nodes {
            let class = node.class.map_or(f64::NAN, f64::from);
            numbers.push(&[title], &[node.theta, node.radius, class], std::slice::from_ref(task));
        }
    }
    numbers
}
