use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::{HOSTILE_NAME, build_report};

/// A headless window cannot be as narrow as a phone, so the report opens in frames that are.
const HARNESS: &str = r#"<!doctype html><meta charset="utf-8">
<iframe src="index.html" style="width: 360px; border: 0"></iframe>
<iframe src="index.html" style="width: 1200px; border: 0"></iframe>
<script>
const measure = ({ contentWindow: view, contentDocument: page }) => {
  const charts = [...page.querySelectorAll("svg")].filter(chart => chart.getBoundingClientRect().width > 0);
  const labels = charts.flatMap(chart => [...chart.querySelectorAll("text")]);
  const isCut = label => {
    const [inner, outer] = [label, label.ownerSVGElement].map(element => element.getBoundingClientRect());
    return inner.left < outer.left - 1 || inner.right > outer.right + 1;
  };
  return {
    sideways: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    fetches: view.performance.getEntriesByType("resource").length,
    fetchers: page.querySelectorAll("[src], [onerror], link, script, image, use, object").length,
    styleFetches: /url\(|@import/.test(page.querySelector("style").textContent),
    charts: charts.length,
    cutLabels: labels.filter(isCut).length,
    smallestLabel: Math.min(...labels.map(label => label.getAttribute("font-size") * label.getScreenCTM().a)),
    names: ["title", "h1", ".answer", "th", "td", ".facts dt:last-of-type"].map(place => page.querySelector(place).textContent),
  };
};
onload = () => {
  const bytes = new TextEncoder().encode(JSON.stringify([...document.querySelectorAll("iframe")].map(measure)));
  document.body.textContent = `[${bytes}]`;
};
</script>"#;

fn find_chromium() -> PathBuf {
    let directories: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let mut on_path =
        names.iter().flat_map(|name| directories.iter().map(move |directory| directory.join(name)));
    let path = env::var_os("CHROMIUM").map(PathBuf::from).or_else(|| on_path.find(|path| path.is_file()));
    path.expect("put chromium on PATH, or set CHROMIUM to the browser's path")
}

/// Detected from the owner of a directory that this process created.
#[cfg(unix)]
fn is_root(own_directory: &Path) -> bool {
    std::os::unix::fs::MetadataExt::uid(&fs::metadata(own_directory).unwrap()) == 0
}

#[cfg(not(unix))]
fn is_root(_: &Path) -> bool {
    false
}

fn measure_frames(directory: &Path) -> Vec<Value> {
    fs::write(directory.join("harness.html"), HARNESS).unwrap();
    let output = Command::new(find_chromium())
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update", "--hide-scrollbars"])
        .args(["--allow-file-access-from-files", "--dump-dom"])
        .args(is_root(directory).then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", directory.join("profile").display()))
        .arg(directory.join("harness.html"))
        .output()
        .unwrap();
    let dom = String::from_utf8_lossy(&output.stdout);
    let body = dom.split_once("<body>").and_then(|(_, rest)| rest.split_once("</body>"));
    let bytes: Option<Vec<u8>> = body.and_then(|(body, _)| serde_json::from_str(body).ok());
    let bytes = bytes.unwrap_or_else(|| panic!("{dom}\n{}", String::from_utf8_lossy(&output.stderr)));
    serde_json::from_slice(&bytes).unwrap()
}

#[test]
#[ignore = "needs Chromium, on PATH or named by CHROMIUM"]
fn page_fits_a_phone_fetches_nothing_and_escapes_names() {
    let name = format!("{HOSTILE_NAME} {}", "Unbroken".repeat(20));
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("index.html"), build_report(&name, 5).to_html().unwrap()).unwrap();

    let frames = measure_frames(directory.path());
    assert_eq!(frames.len(), 2);
    for mut frame in frames {
        let smallest = frame["smallestLabel"].take();
        assert!(smallest.as_f64().unwrap() >= 11.0, "chart text of {smallest} pixels");
        let expected = json!({
            "sideways": 0, "fetches": 0, "fetchers": 0, "styleFetches": false, "charts": 1, "cutLabels": 0,
            "smallestLabel": null, "names": vec![&name; 6],
        });
        assert_eq!(frame, expected);
    }
}
