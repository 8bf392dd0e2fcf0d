//! Line charts in a grid of panels, with a band of one deviation round each mean.

use crate::Numbers;
use crate::scale::Scale;
use crate::svg::{self, Canvas, FAINT, INK};

/// A panel's plotting area, and its margins to the left, above and below.
const AREA: (f64, f64) = (212.0, 150.0);
const MARGINS: (f64, f64, f64) = (50.0, 26.0, 24.0);
/// Room for the axes' names.
const NAME: f64 = 20.0;

pub struct Axis {
    pub name: String,
    pub logarithmic: bool,
}

pub struct Chart {
    pub x: Axis,
    pub y: Axis,
    /// What tells the lines apart, and the value of each.
    pub lines_by: String,
    pub lines: Vec<String>,
    /// Whether those values have an order.
    pub ordered: bool,
    pub columns: usize,
    pub panels: Vec<Panel>,
}

pub struct Panel {
    pub title: String,
    /// For each of the chart's lines, by ascending `x`.
    pub lines: Vec<Vec<Point>>,
}

pub struct Point {
    pub x: f64,
    pub mean: f64,
    pub deviation: f64,
    /// The hashes of the tasks that the mean is over.
    pub tasks: Vec<String>,
}

impl Chart {
    fn colour(&self, line: usize) -> &'static str {
        if self.ordered { svg::step(line, self.lines.len()) } else { svg::category(line) }
    }

    pub fn svg(&self) -> String {
        let (mut canvas, columns) =
            (Canvas::default(), self.columns.clamp(1, self.panels.len().max(1)));
        let cell = (MARGINS.0 + AREA.0 + 10.0, MARGINS.1 + AREA.1 + MARGINS.2);
        let width = NAME + columns as f64 * cell.0;
        let names: Vec<String> = self
            .lines
            .iter()
            .map(
                |line| {
                    if self.ordered { format!("{} {line}", self.lines_by) } else { line.clone() }
                },
            )
            .collect();
        let entries =
            names.iter().enumerate().map(|(line, name)| (name.as_str(), self.colour(line)));
        let top = if self.lines.len() > 1 {
            canvas.legend(NAME + MARGINS.0, width, entries)
        } else {
            0.0
        };

        // Panels share their scale along a row, so that they can be compared.
        for (row, panels) in self.panels.chunks(columns).enumerate() {
            let points = || panels.iter().flat_map(|panel| &panel.lines).flatten();
            let reach = |p: &Point| {
                if self.y.logarithmic {
                    [p.mean; 2]
                } else {
                    [p.mean - p.deviation, p.mean + p.deviation]
                }
            };
            let x = Scale::new(points().map(|point| point.x), self.x.logarithmic);
            let y = Scale::new(points().flat_map(reach), self.y.logarithmic);
            for (column, panel) in panels.iter().enumerate() {
                let corner = (
                    NAME + column as f64 * cell.0 + MARGINS.0,
                    top + row as f64 * cell.1 + MARGINS.1,
                );
                self.draw(&mut canvas, panel, corner, (&x, &y));
            }
        }
        let bottom = top + self.panels.len().div_ceil(columns) as f64 * cell.1;
        canvas.text(((width + NAME + MARGINS.0) / 2.0, bottom + 12.0), "middle", "", &self.x.name);
        canvas.text(
            (-(top + bottom) / 2.0, 14.0),
            "middle",
            r#"transform="rotate(-90)""#,
            &self.y.name,
        );
        canvas.finish(width, bottom + NAME, &format!("{} by {}", self.y.name, self.x.name))
    }

    fn draw(
        &self,
        canvas: &mut Canvas,
        panel: &Panel,
        (left, top): (f64, f64),
        (x, y): (&Scale, &Scale),
    ) {
        let (right, bottom) = (left + AREA.0, top + AREA.1);
        let place = |a: f64, b: f64| (left + AREA.0 * x.share(a), bottom - AREA.1 * y.share(b));
        let title = svg::shortened(&panel.title, 36);
        canvas.text((left + AREA.0 / 2.0, top - 7.0), "middle", r#"font-weight="bold""#, &title);
        for (value, label) in y.ticks() {
            let level = bottom - AREA.1 * y.share(value);
            canvas.path([(left, level), (right, level)], format_args!(r#"stroke="{FAINT}""#));
            canvas.text((left - 5.0, level + 3.5), "end", r#"font-size="10""#, &label);
        }
        for (value, label) in x.ticks() {
            let along = left + AREA.0 * x.share(value);
            canvas
                .path([(along, bottom), (along, bottom + 4.0)], format_args!(r#"stroke="{INK}""#));
            canvas.text((along, bottom + 15.0), "middle", r#"font-size="10""#, &label);
        }
        canvas.path(
            [(left, top), (left, bottom), (right, bottom)],
            format_args!(r#"fill="none" stroke="{INK}""#),
        );

        // The first line is drawn last, and so lies on top.
        for (line, points) in
            panel.lines.iter().enumerate().rev().filter(|(_, points)| !points.is_empty())
        {
            let (colour, edge) = (self.colour(line), |sign: f64| {
                move |p: &Point| place(p.x, p.mean + sign * p.deviation)
            });
            let band = points.iter().map(edge(1.0)).chain(points.iter().rev().map(edge(-1.0)));
            canvas.path(band, format_args!(r#"fill="{colour}" opacity="0.18""#));
            canvas.path(
                points.iter().map(edge(0.0)),
                format_args!(r#"fill="none" stroke="{colour}" stroke-width="1.5""#),
            );
            let radius = if points.len() > 8 { 1.5 } else { 2.6 };
            points.iter().for_each(|point| canvas.dot(edge(0.0)(point), radius, colour));
        }
    }

    pub fn numbers(&self) -> Numbers {
        let header = ["panel", &self.lines_by, &self.x.name, &self.y.name, "deviation", "tasks"];
        let mut numbers = Numbers::new(&header);
        for panel in &self.panels {
            for (line, points) in self.lines.iter().zip(&panel.lines) {
                for Point { x, mean, deviation, tasks } in points {
                    numbers.push(&[&panel.title, line], &[*x, *mean, *deviation], tasks);
                }
            }
        }
        numbers
    }
}
