//! From a request's files to the libraries' data types.

pub(crate) mod blocks;
pub(crate) mod model;
pub(crate) mod roster;
pub(crate) mod sample;
pub(crate) mod saved_forecast;
pub(crate) mod season;
pub(crate) mod session;
