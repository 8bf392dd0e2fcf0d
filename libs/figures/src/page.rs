//! One HTML file that needs nothing else, and runs nothing.

use anyhow::Result;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use renorm_results::inert;

use crate::svg::escape;

/// Longer tables are left to their CSV.
const MAX_SHOWN_ROWS: usize = 1000;
const IN_URL: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b'"').add(b'&').add(b'<').add(b'>');

pub struct Page {
    pub title: String,
    /// Names and values.
    pub facts: Vec<(&'static str, String)>,
    pub sections: Vec<Section>,
    /// The pipeline's text.
    pub source: String,
}

pub struct Section {
    pub title: &'static str,
    pub figures: Vec<Figure>,
}

pub struct Figure {
    /// The stem of its files.
    pub name: String,
    pub caption: String,
    /// Without one, the numbers are the figure.
    pub svg: Option<String>,
    pub numbers: Numbers,
}

/// Rows of some text, some figures, and the hashes of the tasks that they come from.
pub struct Numbers {
    header: Vec<String>,
    rows: Vec<(Vec<String>, Vec<f64>, Option<String>)>,
}

/// To four significant digits, without trailing zeros. Empty if it is no number.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        size if !size.is_finite() => String::new(),
        1e3.. => format!("{value:.0}"),
        size if size < 1e-4 && size > 0.0 => {
            format!("{:e}", format!("{value:.3e}").parse().unwrap_or(value))
        }
        _ => format!("{value:.3e}").parse().unwrap_or(value).to_string(),
    }
}

impl Numbers {
    pub fn new(header: &[&str]) -> Self {
        Self { header: header.iter().map(|&name| name.to_owned()).collect(), rows: Vec::new() }
    }

    pub fn push(&mut self, text: &[&String], figures: &[f64], tasks: &[String]) {
        let tasks = (text.len() + figures.len() < self.header.len()).then(|| tasks.join(" "));
        self.rows.push((text.iter().map(|&text| text.clone()).collect(), figures.to_vec(), tasks));
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn csv(&self) -> Result<String> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(self.header.iter().map(|name| inert(name)))?;
        for (text, figures, tasks) in &self.rows {
            let exact = figures
                .iter()
                .map(|value| if value.is_finite() { value.to_string() } else { String::new() });
            writer.write_record(
                text.iter().map(|text| inert(text)).chain(exact).chain(tasks.clone()),
            )?;
        }
        Ok(String::from_utf8(writer.into_inner()?)?)
    }

    fn html(&self) -> String {
        let header: String =
            self.header.iter().map(|name| format!("<th>{}", escape(name))).collect();
        let mut html = format!("<div class=scroll><table><tr>{header}\n");
        for (text, figures, tasks) in self.rows.iter().take(MAX_SHOWN_ROWS) {
            html += "<tr>";
            html.extend(text.iter().map(|text| format!("<td>{}", escape(text))));
            html.extend(
                figures.iter().map(|&value| format!("<td class=number>{}", rounded(value))),
            );
            html.extend(tasks.iter().map(|tasks| format!("<td class=hash>{}\n", escape(tasks))));
        }
        let more = self.rows.len().saturating_sub(MAX_SHOWN_ROWS);
        html + "</table></div>"
            + &if more > 0 {
                format!("<p>The CSV has {more} more rows.</p>")
            } else {
                String::new()
            }
    }
}

impl Figure {
    /// The name and content of each file.
    pub fn files(&self) -> Result<Vec<(String, String)>> {
        let svg = self.svg.clone().map(|svg| (format!("{}.svg", self.name), svg));
        Ok(svg.into_iter().chain([(format!("{}.csv", self.name), self.numbers.csv()?)]).collect())
    }

    fn html(&self) -> Result<String> {
        let link = |(name, content): (String, String)| {
            let (label, kind) =
                if name.ends_with("svg") { ("SVG", "image/svg+xml") } else { ("CSV", "text/csv") };
            let content = utf8_percent_encode(&content, IN_URL);
            format!(
                r#" <a download="{}" href="data:{kind};charset=utf-8,{content}">{label}</a>"#,
                escape(&name)
            )
        };
        let links: String = self.files()?.into_iter().map(link).collect();
        let (caption, table) = (
            format!("<figcaption>{}{links}</figcaption>", escape(&self.caption)),
            self.numbers.html(),
        );
        Ok(match &self.svg {
            Some(svg) => format!(
                "<figure>{svg}{caption}</figure><details><summary>Numbers and tasks</summary>{table}</details>\n"
            ),
            None => format!("<figure>{table}{caption}</figure>\n"),
        })
    }
}

impl Page {
    pub fn html(&self) -> Result<String> {
        let mut html = format!(
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="renorm report">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
<h1>{0}</h1>
<dl>"#,
            escape(&self.title),
            include_str!("page.css")
        );
        html.extend(
            self.facts.iter().map(|(name, value)| format!("<dt>{name}<dd>{}", escape(value))),
        );
        html += "</dl>\n";
        for Section { title, figures } in
            self.sections.iter().filter(|section| !section.figures.is_empty())
        {
            html += &format!("<h2>{title}</h2>\n");
            html += &figures.iter().map(Figure::html).collect::<Result<String>>()?;
        }
        Ok(html
            + &format!(
                "<details><summary>The pipeline file</summary><pre>{}</pre></details>\n",
                escape(&self.source.replace('\r', ""))
            ))
    }
}

/// The names of the figures' files in a page that [`Page::html`] wrote; `None` for any other text.
pub fn files_of(html: &str) -> Option<Vec<&str>> {
    let names = html.split(r#"<a download=""#).skip(1).filter_map(|rest| rest.split('"').next());
    html.contains(r#"content="renorm report""#)
        .then(|| names.filter(|name| !name.contains('/')).collect())
}
