//! The binary, end to end.

mod advice;
mod check;
mod counting;
mod diagnose;
mod docs;
mod estimate;
mod farm;
mod generated;
mod grid;
mod layers;
mod library;
mod mixture;
mod multivariate;
mod orchard;
mod output;
mod plan;
mod review;
mod season;
mod simulate;
mod sizes;
mod study;
mod support;
