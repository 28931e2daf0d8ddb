//! What a terminal shows during a long run.

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget};
use windrow_api::{Progress, ProgressCallback};

/// A run shows its progress once it has taken this long.
const DISPLAY_DELAY: Duration = Duration::from_millis(400);

/// Calls `run` with a callback that shows progress on standard error, if that is a terminal and the run is long.
pub fn show_progress<T>(run: impl FnOnce(Option<&ProgressCallback>) -> T) -> T {
    if !io::stderr().is_terminal() {
        return run(None);
    }
    let spinner = &ProgressBar::hidden();
    spinner.set_style(indicatif::ProgressStyle::default_spinner());
    std::thread::scope(|scope| {
        // Dropping the sender when the run ends wakes the thread at once.
        let (_running, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            if ended.recv_timeout(DISPLAY_DELAY) == Err(RecvTimeoutError::Timeout) {
                spinner.set_draw_target(ProgressDrawTarget::stderr());
                spinner.enable_steady_tick(Duration::from_millis(100));
                let _ = ended.recv();
            }
            spinner.finish_and_clear();
        });
        run(Some(&|progress: Progress| {
            spinner.set_message(progress.to_string());
            ControlFlow::Continue(())
        }))
    })
}
