//! Progress on standard error: bars on a terminal, and plain lines elsewhere.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use indicatif::ProgressBar;

use crate::terminal::{bar, has_bars, say};

pub trait Progress: Sync {
    /// Shows a task at work, until the result is dropped.
    fn begin(&self, label: String) -> Box<dyn Activity>;
    /// Counts a task as over; with its label and seconds if it was computed.
    fn finish(&self, ran: Option<(String, f64)>);
    /// Counts from zero again.
    fn restart(&self);
}

pub trait Activity: Sync {
    fn advance(&self, _done: u64, _total: u64) {}
}

pub fn for_stderr(tasks: usize, quiet: bool) -> Box<dyn Progress> {
    if quiet || !has_bars() {
        return Box::new(Lines { quiet, tasks, over: AtomicUsize::new(0) });
    }
    let overall = bar(tasks as u64, "{bar:24.green} {pos}/{len} tasks, {elapsed}");
    overall.enable_steady_tick(std::time::Duration::from_millis(250));
    Box::new(Bars { overall })
}

struct Lines {
    quiet: bool,
    tasks: usize,
    over: AtomicUsize,
}

impl Activity for () {}

impl Progress for Lines {
    fn begin(&self, _: String) -> Box<dyn Activity> {
        Box::new(())
    }

    fn finish(&self, ran: Option<(String, f64)>) {
        let over = self.over.fetch_add(1, Relaxed) + 1;
        if let Some((label, seconds)) = ran.filter(|_| !self.quiet) {
            say(&format!("[{over}/{}] {label} ({seconds:.2} s)", self.tasks));
        }
    }

    fn restart(&self) {
        self.over.store(0, Relaxed);
    }
}

struct Bars {
    overall: ProgressBar,
}

impl Activity for ProgressBar {
    fn advance(&self, done: u64, total: u64) {
        self.set_length(total.max(done));
        self.set_position(done);
    }
}

impl Progress for Bars {
    fn begin(&self, label: String) -> Box<dyn Activity> {
        let bar = bar(1, "{bar:24.cyan} {wide_msg}");
        bar.set_message(label);
        Box::new(bar)
    }

    fn finish(&self, _: Option<(String, f64)>) {
        self.overall.inc(1);
    }

    fn restart(&self) {
        self.overall.set_position(0);
    }
}
