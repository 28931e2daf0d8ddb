//! The dependencies between crates, and the imports between the modules of each.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::support::{get_repository_path, read_files_recursively};

/// Each crate, and the others that it may depend on.
const CRATES: &[(&str, &[&str])] = &[
    ("dist", &[]),
    ("grid", &["dist"]),
    ("sim", &["dist"]),
    ("mcmc", &["dist", "sim"]),
    ("crop", &["dist", "grid", "sim"]),
    ("sheet", &[]),
    ("report", &["dist", "sheet"]),
    ("api", &["dist", "grid", "sim", "mcmc", "crop", "sheet", "report"]),
    ("cli", &["api"]),
    ("python", &["api"]),
];

/// The layers of a crate. Each may import only from those before it.
const LAYERS: &[(&str, &[&str])] = &[
    ("crop", &["data", "design", "model", "predict", "decide"]),
    ("sheet", &["decode", "table", "schema", "write"]),
    ("mcmc", &["kernels", "mixture"]),
    ("api", &["request", "result", "input", "analysis", "view", "run", "study", "regression"]),
];

type ModulePath = Vec<String>;

/// Every path in `source` that starts with `crate`, `super` or `self`, with `use` groups expanded.
fn list_paths(source: &str) -> Vec<ModulePath> {
    let code =
        source.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
    let (mut paths, mut prefixes) = (Vec::new(), Vec::<ModulePath>::new());
    let (mut path, mut follows_separator) = (ModulePath::new(), false);
    for piece in code.replace("::", "·").split_inclusive(|c: char| !c.is_alphanumeric() && c != '_') {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
        let delimiter = &piece[word.len()..];
        if !word.is_empty() {
            if !follows_separator {
                path = prefixes.last().cloned().unwrap_or_default();
            }
            path.push(word.to_owned());
        }
        if delimiter == "{" && follows_separator && word.is_empty() {
            prefixes.push(std::mem::take(&mut path));
        } else if delimiter != "·" {
            paths.push(std::mem::take(&mut path));
        }
        if delimiter == "}" {
            prefixes.pop();
        }
        follows_separator = delimiter == "·";
    }
    paths.retain(|path| path.len() > 1 && ["crate", "super", "self"].contains(&path[0].as_str()));
    paths
}

/// Pairs of an importing and an imported module, outside test code.
fn list_imports(crate_name: &str) -> BTreeSet<(ModulePath, ModulePath)> {
    let to_module = |file: &str| -> ModulePath {
        let parts = file.trim_suffix(".rs").split('/');
        parts.filter(|part| !["mod", "lib", "main"].contains(part)).map(str::to_owned).collect()
    };
    let files = read_files_recursively(&get_repository_path(&format!("crates/{crate_name}/src")));
    let sources = files.iter().filter(|(name, _)| name.ends_with(".rs") && !name.contains("tests"));
    let modules: BTreeSet<_> = sources.clone().map(|(name, _)| to_module(name)).collect();
    let mut imports = BTreeSet::new();
    for (name, bytes) in sources {
        let (module, source) = (to_module(name), str::from_utf8(bytes).unwrap());
        for path in list_paths(source.split("mod tests {").next().unwrap()) {
            let mut target = module.clone();
            for part in path {
                match part.as_str() {
                    "crate" => target.clear(),
                    "super" => drop(target.pop()),
                    "self" => {}
                    _ => target.push(part),
                }
            }
            while !modules.contains(&target) && target.pop().is_some() {}
            imports.extend((target != module).then(|| (module.clone(), target)));
        }
    }
    imports
}

/// The imports that lie on a cycle. A directory counts as one module among its siblings, and its `mod.rs` as one of
/// its own children.
fn find_cyclic_imports(imports: &BTreeSet<(ModulePath, ModulePath)>) -> Vec<String> {
    let to_siblings = |(from, to): &(ModulePath, ModulePath)| {
        let depth = from.iter().zip(to).take_while(|(a, b)| a == b).count();
        [from, to]
            .map(|path| format!("{}/{}", path[..depth].join("/"), path.get(depth).map_or("mod", |name| name)))
    };
    let mut edges: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for [from, to] in imports.iter().map(to_siblings) {
        edges.entry(from).or_default().insert(to);
    }
    let is_cyclic = |import: &&(ModulePath, ModulePath)| {
        let [from, to] = to_siblings(import);
        let (mut visited, mut pending) = (BTreeSet::new(), vec![&to]);
        while let Some(node) = pending.pop() {
            pending.extend(edges.get(node).into_iter().flatten().filter(|next| visited.insert(*next)));
        }
        visited.contains(&from)
    };
    imports
        .iter()
        .filter(is_cyclic)
        .map(|(from, to)| format!("{} -> {}", from.join("::"), to.join("::")))
        .collect()
}

fn list_crates() -> Vec<String> {
    fs::read_dir(get_repository_path("crates"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect()
}

#[test]
fn crates_depend_only_on_lower_crates() {
    for name in list_crates() {
        let (_, allowed) = CRATES.iter().find(|(known, _)| *known == name).expect(&name);
        let manifest = fs::read_to_string(get_repository_path(&format!("crates/{name}/Cargo.toml"))).unwrap();
        let lines = manifest.split("[dev-dependencies]").next().unwrap().lines();
        for dependency in lines.filter_map(|line| line.strip_prefix("windrow-")?.split([' ', '.']).next()) {
            assert!(allowed.contains(&dependency), "{name} depends on {dependency}");
        }
    }
}

#[test]
fn layers_import_only_from_earlier_layers() {
    for (name, layers) in LAYERS {
        let find_layer = |module: &ModulePath| {
            layers.iter().position(|layer| module.first().is_some_and(|top| top == layer))
        };
        for (from, to) in list_imports(name) {
            let is_backward = find_layer(&from).zip(find_layer(&to)).is_some_and(|(from, to)| from < to);
            assert!(!is_backward, "{name}: {from:?} imports {to:?}");
        }
    }
}

#[test]
fn modules_have_no_import_cycle() {
    let mut violations = Vec::new();
    for name in list_crates() {
        let imports = list_imports(&name);
        // The root re-exports everything, so an import from it would hide a cycle.
        let from_root =
            imports.iter().filter(|(_, to)| to.is_empty()).map(|(from, _)| from.join("::") + " -> crate");
        violations
            .extend(from_root.chain(find_cyclic_imports(&imports)).map(|import| format!("{name}: {import}")));
    }
    assert!(violations.is_empty(), "{}", violations.join("\n"));
}

#[test]
fn parser_expands_groups_and_detector_finds_cycle_through_directory() {
    let paths = list_paths("use crate::a::{b, c::{D, E}};\n// crate::x::y\nfn f() { super::g::h(self.i) }");
    let paths: Vec<_> = paths.iter().map(|path| path.join("::")).collect();
    assert_eq!(paths, ["crate::a::b", "crate::a::c::D", "crate::a::c::E", "super::g::h"]);

    let split = |path: &str| path.split('/').map(str::to_owned).collect();
    let imports = [("a/x", "b"), ("b", "a/y"), ("c", "b")].map(|(from, to)| (split(from), split(to)));
    assert_eq!(find_cyclic_imports(&imports.into()), ["a::x -> b", "b -> a::y"]);
}
