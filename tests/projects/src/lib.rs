//! Builds users' projects, outside the checkout, with device-atomic-build.
#![cfg(test)]

mod composing;
mod features;
mod guide;
mod messages;
mod newest;
mod options;
mod project;
mod rebuilds;
