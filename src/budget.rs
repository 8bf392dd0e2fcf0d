//! An amount, such as memory, that threads may hold together.

use std::sync::{Condvar, Mutex};

pub struct Budget {
    total: u64,
    free: Mutex<u64>,
    freed: Condvar,
    /// Held while waiting, so that a stream of small tasks cannot starve a large one.
    turn: Mutex<()>,
}

/// Given back when dropped.
pub struct Reservation<'a> {
    budget: &'a Budget,
    bytes: u64,
}

impl Budget {
    pub fn new(total: u64) -> Self {
        let total = total.max(1);
        Self { total, free: Mutex::new(total), freed: Condvar::new(), turn: Mutex::new(()) }
    }

    /// Waits until `bytes` are free. A task that wants more than the whole budget runs alone.
    pub fn reserve(&self, bytes: u64) -> Reservation<'_> {
        let (bytes, _turn) = (bytes.min(self.total), self.turn.lock().unwrap());
        *self.freed.wait_while(self.free.lock().unwrap(), |free| *free < bytes).unwrap() -= bytes;
        Reservation { budget: self, bytes }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        *self.budget.free.lock().unwrap() += self.bytes;
        self.budget.freed.notify_all();
    }
}
