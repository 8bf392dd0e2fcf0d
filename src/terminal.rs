//! What people read: messages and bars on standard error, and tables on standard output.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::{LazyLock, Mutex};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use jiff::Timestamp;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Text from a file or a remote must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

/// Writes a line to standard error. A closed one must not stop the work.
pub fn say(line: &str) {
    BARS.suspend(|| _ = std::io::stderr().write_all(printable(&format!("{line}\n")).as_bytes()));
}

/// For what a task says again at each pass over it.
pub fn say_once(line: &str) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.lock().unwrap().insert(line.to_owned()) {
        say(line);
    }
}

/// Writes to standard output.
pub fn show(text: &str) -> std::io::Result<()> {
    std::io::stdout().write_all(printable(text).as_bytes())
}

pub fn has_bars() -> bool {
    !BARS.is_hidden()
}

pub fn bar(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("a valid template");
    BARS.add(ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear))
}

/// A bar that is gone when dropped.
pub struct Meter(ProgressBar);

impl Meter {
    pub fn of_bytes(total: u64) -> Self {
        Self(bar(total, "{bar:24.green} {decimal_bytes}/{decimal_total_bytes}, {elapsed}"))
    }

    pub fn of(total: usize, what: &str) -> Self {
        Self(bar(total as u64, &format!("{{bar:24.green}} {{pos}}/{{len}} {what}, {{elapsed}}")))
    }

    pub fn add(&self, amount: u64) {
        self.0.inc(amount);
    }
}

/// Rows as lines, with the columns aligned to the left.
pub fn columns<R: IntoIterator<Item: Into<comfy_table::Cell>>>(
    rows: impl IntoIterator<Item = R>,
) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING).add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}

/// As in `1 task` and `2 tasks`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn moment(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}
