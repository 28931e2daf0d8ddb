//! `windrow._windrow`, the extension module of the Python package. `python/windrow/_windrow.pyi` has its types.

// `cargo test --lib` builds a test binary despite `test = false`, and that could not be linked without libpython.
#![cfg(not(test))]

mod commands;
mod convert;
mod error;
mod input;
mod model;
mod response;
mod run;
mod worker;

#[pyo3::pymodule]
mod _windrow {
    #[pymodule_export]
    use crate::commands::{list_commands, run_command_line};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::response::Response;
    #[pymodule_export]
    use crate::run::{run_analysis, run_study};
    #[pymodule_export]
    use crate::worker::trigger_panic;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init() {
        windrow_api::sheet::quiet_parquet_panics();
    }
}
