//! Workloads that have a peer: timed through the crate, through the command and through the peer.

mod chains;
mod dist;
mod grid;
mod groups;
mod harvest;

use std::path::Path;

use anyhow::{Context, Result};

use crate::measure::Measurement;
use crate::table::format_ratio;
use crate::workbench::Workbench;

pub const HEADER: &[&str] =
    &["Work", "Crate", "Command", "Peer", "Peer's figure", "Crate ratio", "Command ratio", "Target"];

/// Windrow's side of a comparison.
struct WindrowTimings {
    library: Measurement,
    /// `None` where no command does this work.
    command: Option<Measurement>,
}

/// The peers of a comparison: a script of `peers/`, its arguments, and the values of `--peer`.
struct Peers {
    script: &'static str,
    arguments: String,
    names: PeerTiers,
}

/// The peers that may be the fastest, and those that are known to be slower.
type PeerTiers = [&'static [&'static str]; 2];

/// Writes the input files, for the peers too, and times Windrow.
type Run = dyn Fn(&Workbench) -> Result<WindrowTimings>;

pub struct Comparison {
    pub name: String,
    /// The target ratio of the crate's speed to the peer's.
    target: f64,
    peers: Peers,
    run: Box<Run>,
}

pub fn list_rows(column_directory: Option<&Path>) -> Result<Vec<Comparison>> {
    Ok([
        harvest::list_rows(),
        grid::list_rows(),
        dist::list_rows(),
        chains::list_rows(),
        groups::list_rows(column_directory)?,
    ]
    .into_iter()
    .flatten()
    .collect())
}

impl Comparison {
    fn new(
        name: impl Into<String>,
        target: f64,
        peers: Peers,
        run: impl Fn(&Workbench) -> Result<WindrowTimings> + 'static,
    ) -> Self {
        Self { name: name.into(), target, peers, run: Box::new(run) }
    }

    /// Times the first `tier_count` of the peers' [`PeerTiers`]. Fails if any answer differs from the crate's.
    pub fn measure_cells(&self, bench: &Workbench, tier_count: usize) -> Result<Vec<String>> {
        let WindrowTimings { library, command } = (self.run)(bench)?;
        if let Some(command) = &command {
            library.answer.check_against(&command.answer).context("the crate and the command disagree")?;
        }
        let mut cells =
            vec![library.to_string(), command.as_ref().map_or("–".to_owned(), Measurement::to_string)];

        let mut peers = Vec::new();
        for name in self.peers.names[..tier_count].concat() {
            let peer =
                bench.time_peer(self.peers.script, &format!("{} --peer {name}", self.peers.arguments))?;
            eprintln!("  {name}: {peer}");
            library
                .answer
                .check_against(&peer.answer)
                .with_context(|| format!("the crate and {name} disagree"))?;
            peers.push((name, peer));
        }
        if let Some((name, peer)) = peers.into_iter().max_by(|a, b| a.1.speed().total_cmp(&b.1.speed())) {
            let ratio = |ours: &Measurement| ours.speed() / peer.speed();
            cells.extend([
                format!("`{name}`"),
                peer.to_string(),
                format_ratio(ratio(&library)),
                command.as_ref().map_or("–".to_owned(), |command| format_ratio(ratio(command))),
                format!(
                    "{}×, {}",
                    self.target,
                    if ratio(&library) >= self.target { "met" } else { "missed" }
                ),
            ]);
        }
        Ok(cells)
    }
}
