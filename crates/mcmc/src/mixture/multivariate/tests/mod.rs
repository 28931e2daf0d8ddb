//! Tests of fits of several columns, on simulated data.

mod geweke;
mod groups;
mod inputs;
mod predictions;
mod support;
