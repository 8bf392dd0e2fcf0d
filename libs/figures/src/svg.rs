//! The few SVG elements that the figures need.

pub const INK: &str = "#222";
pub const FAINT: &str = "#e4e4e4";

/// Okabe and Ito's colours, which readers with any colour vision can tell apart, and a few more.
const CATEGORIES: [&str; 12] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#882255",
    "#999933", "#332288", "#88ccaa", "#aa7744",
];
const STEPS: [&str; 6] = ["#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#d8c400"];

pub fn category(index: usize) -> &'static str {
    CATEGORIES[index % CATEGORIES.len()]
}

/// For values that have an order.
pub fn step(index: usize, count: usize) -> &'static str {
    if count > STEPS.len() {
        category(index)
    } else {
        STEPS[index * (STEPS.len() - 1) / (count - 1).max(1)]
    }
}

/// Text for XML or HTML, neither of which may hold control characters.
pub fn escape(text: &str) -> String {
    let forbidden = |c: char| c.is_control() && c != '\n' || matches!(c, '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(text.replace(forbidden, "\u{fffd}")).into_owned()
}

/// At most `most` characters. The end stays, since that is where paths differ.
pub fn shortened(text: &str, most: usize) -> String {
    match text.chars().count().saturating_sub(most) {
        0 => text.to_owned(),
        over => "…".chars().chain(text.chars().skip(over + 1)).collect(),
    }
}

#[derive(Default)]
pub struct Canvas(String);

impl Canvas {
    /// `attributes` must be the program's own.
    pub fn element(&mut self, name: &str, attributes: std::fmt::Arguments) {
        self.0 += &format!("<{name} {attributes}/>\n");
    }

    pub fn text(&mut self, (x, y): (f64, f64), anchor: &str, attributes: &str, text: &str) {
        let place = format!(r#"x="{x:.1}" y="{y:.1}" text-anchor="{anchor}""#);
        self.0 += &format!("<text {place} {attributes}>{}</text>\n", escape(text));
    }

    /// Straight lines through the points.
    pub fn path(
        &mut self,
        points: impl IntoIterator<Item = (f64, f64)>,
        attributes: std::fmt::Arguments,
    ) {
        let points: Vec<String> =
            points.into_iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        self.element("path", format_args!(r#"d="M{}" {attributes}"#, points.join(" ")));
    }

    pub fn dot(&mut self, (x, y): (f64, f64), radius: f64, colour: &str) {
        self.element(
            "circle",
            format_args!(r#"cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill="{colour}""#),
        );
    }

    /// A row of names, each after its colour, wrapped to `width`. Returns its height.
    pub fn legend<'a>(
        &mut self,
        left: f64,
        width: f64,
        entries: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> f64 {
        let (mut x, mut y) = (left, 16.0);
        for (name, colour) in entries {
            let name = shortened(name, 40);
            let length = 28.0 + 6.4 * name.chars().count() as f64;
            (x, y) = if x + length > width && x > left { (left, y + 18.0) } else { (x, y) };
            self.dot((x + 4.0, y - 4.0), 4.0, colour);
            self.text((x + 12.0, y), "start", "", &name);
            x += length;
        }
        y + 8.0
    }

    pub fn finish(self, width: f64, height: f64, title: &str) -> String {
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0} {height:.0}" width="{width:.0}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="12" fill="{INK}">
<title>{}</title>
<rect width="100%" height="100%" fill="white"/>
{}</svg>
"#,
            escape(title),
            self.0
        )
    }
}
