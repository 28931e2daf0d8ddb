//! Runs the commands that the docs and the help show.

use std::cell::LazyCell;
use std::fs;

use crate::support::{Scratch, assert_contains, get_repository_path, read_files_recursively};

/// Runs one line, whose pipes all join `windrow` commands.
fn run(scratch: &Scratch, line: &str) -> String {
    line.split(" | ").fold(String::new(), |input, command| {
        let run = scratch.pipe(&input, command.trim().strip_prefix("windrow ").expect(line));
        assert_eq!(run.status, 0, "{line}\n{}{}", run.stdout, run.stderr);
        run.stdout
    })
}

/// A figure as it is printed.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Figure {
    value: f64,
    /// One unit of its last significant digit.
    resolution: f64,
}

/// The words of `text` with `#` for each number, and each word's numbers.
fn split_words(text: &str) -> Vec<(String, Vec<Figure>)> {
    let split_word = |mut rest: &str| {
        let (mut pattern, mut figures) = (String::new(), Vec::new());
        while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
            let length = rest[start..].find(|c: char| !c.is_ascii_digit() && !",.".contains(c));
            let number = rest[start..][..length.unwrap_or(rest.len() - start)].trim_end_matches([',', '.']);
            let digits = number.replace(',', "");
            let exponent = match digits.split_once('.') {
                Some((_, decimals)) => -(decimals.len() as i32),
                None => (digits.len() - digits.trim_end_matches('0').len())
                    .min(digits.len().saturating_sub(2)) as i32,
            };
            pattern += &rest[..start];
            match digits.parse() {
                Ok(value) => {
                    figures.push(Figure { value, resolution: 10_f64.powi(exponent) });
                    pattern.push('#');
                }
                Err(_) => pattern += number,
            }
            rest = &rest[start + number.len()..];
        }
        (pattern + rest, figures)
    };
    text.split_whitespace().map(split_word).collect()
}

/// The figures of each passage of `output` that has the words of `line`.
fn find_figures(output: &str, line: &str) -> Vec<Vec<Figure>> {
    let (output, line) = (split_words(output), split_words(line));
    let passages =
        output.windows(line.len()).filter(|words| words.iter().zip(&line).all(|(a, b)| a.0 == b.0));
    passages.map(|words| words.iter().flat_map(|word| word.1.clone()).collect()).collect()
}

/// Whether `shown` is within Monte Carlo error of the same figure under several seeds. A figure that no seed moves
/// must be equal.
fn is_within_error(shown: Figure, samples: &[f64]) -> bool {
    const MAX_STANDARD_DEVIATIONS: f64 = 5.0;
    let mean = samples.iter().sum::<f64>() / samples.len() as f64;
    let variance = samples.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / samples.len() as f64;
    samples.contains(&shown.value)
        || (samples.iter().any(|&value| value != samples[0])
            && (shown.value - mean).abs() <= MAX_STANDARD_DEVIATIONS * variance.sqrt() + shown.resolution)
}

/// Another processor may give other last digits, and so other draws. Further seeds then show how far each may move.
fn check_output(scratch: &Scratch, page: &str, command: &str, shown: &str) {
    const SEED_COUNT: u64 = 8;
    let files_before = read_files_recursively(&scratch.path(""));
    let output = run(scratch, command);
    let run_with_seed = |seed| {
        let copy = Scratch::new();
        files_before.iter().for_each(|(name, bytes)| copy.write(name, bytes));
        run(&copy, &format!("{command} --seed {seed}"))
    };
    let reseeded = LazyCell::new(|| (100..100 + SEED_COUNT).map(run_with_seed).collect::<Vec<_>>());
    for line in shown.lines().filter(|line| !["", "...", "…"].contains(&line.trim())) {
        let (expected, actual) = (find_figures(line, line).remove(0), find_figures(&output, line));
        let is_close = |passage: usize| {
            let runs = reseeded
                .iter()
                .chain([&output])
                .filter_map(|output| find_figures(output, line).get(passage).cloned());
            let runs: Vec<_> = runs.collect();
            let list_samples =
                |index: usize| runs.iter().map(|figures| figures[index].value).collect::<Vec<_>>();
            expected.iter().enumerate().all(|(index, &figure)| is_within_error(figure, &list_samples(index)))
        };
        assert!(
            actual.contains(&expected) || (!command.contains("--seed") && (0..actual.len()).any(is_close)),
            "{page}: {command}\nno {line:?} in:\n{output}"
        );
    }
}

#[test]
fn figures_are_compared_within_monte_carlo_error() {
    let figures = find_figures("a: 1,200 to 3.45% (x)\nb: 7 to 8%", "135,200 to 6.4%");
    let values: Vec<Vec<_>> =
        figures.iter().map(|row| row.iter().map(|figure| figure.value).collect()).collect();
    assert_eq!(values, [[1200.0, 3.45], [7.0, 8.0]]);
    let shown = figures[0][0];
    assert!(is_within_error(shown, &[1300.0, 1400.0, 1300.0]));
    assert!(!is_within_error(shown, &[1700.0, 1800.0, 1700.0]));
    assert!(!is_within_error(shown, &[1201.0; 3]));
}

/// Each `$ windrow` command of a page, with the lines shown under it.
fn list_documented_commands(page: &str) -> Vec<(String, String)> {
    let joined = page.replace("\\\n", " ");
    let blocks = joined.split("```console\n").skip(1).filter_map(|rest| rest.split("```").next());
    let entries =
        blocks.flat_map(|block| format!("\n{block}").split("\n$ ").map(str::to_owned).collect::<Vec<_>>());
    let split = |entry: String| {
        let (command, shown) = entry.split_once('\n').unwrap_or((&entry, ""));
        (command.to_owned(), shown.to_owned())
    };
    entries.filter(|entry| entry.starts_with("windrow ")).map(split).collect()
}

#[test]
fn documented_commands_print_documented_output() {
    let pages = read_files_recursively(&get_repository_path("docs"))
        .into_iter()
        .filter(|(name, _)| name.ends_with(".md"));
    let readme = ("README.md".to_owned(), fs::read(get_repository_path("README.md")).unwrap());
    let mut commands = 0;
    for (name, page) in pages.chain([readme]) {
        let scratch = Scratch::with_data();
        for (command, shown) in list_documented_commands(&String::from_utf8(page).unwrap()) {
            check_output(&scratch, &name, &command, &shown);
            commands += 1;
        }
    }
    assert!(commands > 15, "only {commands} commands were found");
}

/// A doctest sees the crate's own dependencies, and a user's project does not.
#[test]
fn crate_readme_examples_import_only_their_crate() {
    for name in ["dist", "grid", "sim", "mcmc", "crop", "sheet", "report", "api"] {
        let page = fs::read_to_string(get_repository_path(&format!("crates/{name}/README.md"))).unwrap();
        let imports: Vec<&str> = page.lines().filter_map(|line| line.strip_prefix("use ")).collect();
        let is_own =
            |path: &&str| path.starts_with(&format!("windrow_{name}::")) || path.starts_with("std::");
        assert!(!imports.is_empty() && imports.iter().all(is_own), "{name}: {imports:?}");
    }
}

#[test]
fn help_examples_succeed() {
    let analyses = windrow_api::request::list_commands().iter().map(|command| command.name.as_str());
    for command in analyses.chain(["", "run", "check"]) {
        let scratch = Scratch::new();
        let help = scratch.run(&format!("{command} --help")).assert_success().replace("\\\n", " ");
        let examples: Vec<&str> = help.lines().filter(|line| line.starts_with("    windrow ")).collect();
        assert!(!examples.is_empty(), "no example for {command:?}");
        for example in examples {
            run(&scratch, example);
        }
    }
}

#[test]
fn built_in_examples_equal_files_in_data() {
    let scratch = Scratch::with_data();
    for name in ["mango", "death-notices"] {
        assert_eq!(
            scratch.run(&format!("example {name}")).assert_success(),
            scratch.read(&format!("data/{name}.csv"))
        );
    }
}

#[test]
fn completions_list_commands_and_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_contains(
            &Scratch::new().run(&format!("completions {shell}")).assert_success(),
            &["estimate", "covariate"],
        );
    }
}
