//! End-to-end tests, through the binary. Those that need published data are ignored by default.

mod caching;
mod damage;
mod downloads;
mod embedding;
mod fixture;
mod mistakes;
mod published;
mod recipes;
mod results;
mod scheduling;
mod server;
mod training;
