//! Code identity, computed by build scripts so that nobody has to remember a version number.
//!
//! A crate hashes only its own files, which keeps `cargo package` working, and names the crates
//! and libraries under it as its manifest lists them.

mod tokens;

use std::fs;
use std::path::{Path, PathBuf};

/// Libraries that carry values without computing them. Any other dependency counts as numeric, so
/// a new one is part of the identity until someone decides otherwise.
const PLUMBING: [&str; 10] = [
    "anyhow",
    "arrow",
    "blake3",
    "bytemuck",
    "bytes",
    "parquet",
    "safetensors",
    "schemars",
    "serde",
    "zip",
];

/// Writes the calling crate's `renorm_stage::Code` for `renorm_stage::code!()` to include.
pub fn write_code() {
    let manifest = read_toml("Cargo.toml");
    let (mut crates, mut libraries) = (String::new(), String::new());
    for (name, spec) in manifest["dependencies"].as_table().expect("a table of dependencies") {
        // Optional dependencies belong to features, such as `cuda`, that keys must not depend on.
        let optional = spec.get("optional").and_then(toml::Value::as_bool) == Some(true);
        if name.starts_with("renorm-") {
            crates += &format!("&{}::CODE,", name.replace('-', "_"));
        } else if !optional && !PLUMBING.iter().any(|family| name.starts_with(family)) {
            libraries += &format!("{name:?},");
        }
    }
    let name = manifest["package"]["name"].as_str().expect("a package name");
    let source = hash_sources();
    write_out(
        "code.rs",
        format!(
            "renorm_stage::Code {{ name: {name:?}, source: {source:?}, \
             crates: &[{crates}], libraries: &[{libraries}] }}"
        ),
    );
}

/// Writes the name and version of every package in the calling crate's `Cargo.lock`.
pub fn write_library_versions() {
    let lock = read_toml("Cargo.lock");
    let packages = lock["package"].as_array().expect("a list of packages");
    let text = |package: &toml::Value, key| format!("{:?}", package[key].as_str().expect("text"));
    let pairs = packages.iter().map(|p| format!("({}, {}),", text(p, "name"), text(p, "version")));
    write_out("library_versions.rs", format!("&[{}]", pairs.collect::<String>()));
}

fn hash_sources() -> String {
    let mut files = Vec::new();
    for folder in ["src", "data"].map(Path::new).into_iter().filter(|folder| folder.is_dir()) {
        println!("cargo::rerun-if-changed={}", folder.display());
        list_files(folder, &mut files);
    }
    files.sort();
    let mut hasher = blake3::Hasher::new();
    for path in files {
        let bytes = fs::read(&path).expect("a readable source file");
        let content = match path.extension() {
            Some(extension) if extension == "rs" => {
                tokens::significant(&String::from_utf8_lossy(&bytes)).into_bytes()
            }
            _ => bytes,
        };
        hasher.update(blake3::hash(path.as_os_str().as_encoded_bytes()).as_bytes());
        hasher.update(blake3::hash(&content).as_bytes());
    }
    hasher.finalize().to_hex()[..32].to_owned()
}

fn list_files(folder: &Path, files: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).expect("a readable source folder") {
        let path = entry.expect("a readable source folder").path();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        // Editors leave hidden and backup files beside the source.
        if stem == "tests" || stem.starts_with('.') || path.to_string_lossy().ends_with('~') {
            continue;
        }
        if path.is_dir() { list_files(&path, files) } else { files.push(path) }
    }
}

fn read_toml(path: &str) -> toml::Table {
    println!("cargo::rerun-if-changed={path}");
    fs::read_to_string(path).expect("a file that cargo has read").parse().expect("valid TOML")
}

fn write_out(name: &str, content: String) {
    let folder = std::env::var_os("OUT_DIR").expect("a call from a build script");
    fs::write(Path::new(&folder).join(name), content).expect("a writable OUT_DIR");
}
