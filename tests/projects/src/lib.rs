//! Builds users' projects, outside the checkout, with device-atomic-build.
#![cfg(test)]

mod agreement;
mod commands;
mod compiled;
mod composing;
#[cfg(target_os = "linux")]
mod demo;
mod features;
mod guide;
mod lines;
mod messages;
mod newest;
mod options;
mod project;
mod readme;
mod rebuilds;
