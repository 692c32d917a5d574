//! Builds the front end for the browser and lays out the site in `OUT_DIR/site`, which the binary
//! embeds. Without the `embed` feature there is nothing to do.

#[cfg(feature = "embed")]
#[path = "src/site/style.rs"]
mod style;

fn main() -> anyhow::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "embed")]
    site::build()?;
    Ok(())
}

#[cfg(feature = "embed")]
mod site {
    use std::{
        env, fs,
        io::Write,
        path::{Path, PathBuf},
        process::Command,
    };

    use anyhow::{Context, Result, ensure};
    use flate2::{Compression, write::GzEncoder};
    use wasm_bindgen_cli_support::Bindgen;

    const TARGET: &str = "wasm32-unknown-unknown";
    const SOURCES: [&str; 9] = [
        "app",
        "frontend",
        "crates/scoring/src",
        "crates/scoring/Cargo.toml",
        "style",
        "public",
        "server/src/site/style.rs",
        "Cargo.toml",
        "Cargo.lock",
    ];

    pub fn build() -> Result<()> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("no workspace")?;
        for source in SOURCES {
            println!("cargo::rerun-if-changed={}", root.join(source).display());
        }
        let out = PathBuf::from(env::var("OUT_DIR")?);
        let optimised = env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_none();
        // OUT_DIR is TARGET_DIR/PROFILE/build/PACKAGE/out, in a checkout and in `cargo install`.
        let target_dir = out.ancestors().nth(4).context("no target folder")?.join("wasm");

        ensure_target()?;
        let wasm = compile(root, &target_dir, optimised)?;

        let site = out.join("site");
        if site.exists() {
            fs::remove_dir_all(&site)?;
        }
        (Bindgen::new().input_path(wasm).out_name("ranking_lab").web(true)?)
            .typescript(false)
            .remove_name_section(true)
            .remove_producers_section(true)
            .generate(site.join("pkg"))?;
        fs::write(site.join("pkg/ranking_lab.css"), crate::style::bundle(&root.join("style"))?)?;
        for entry in fs::read_dir(root.join("public"))? {
            let entry = entry?;
            fs::copy(entry.path(), site.join(entry.file_name()))?;
        }
        if env::var("PROFILE")? == "release" {
            compress(&site)?;
        }
        Ok(())
    }

    fn ensure_target() -> Result<()> {
        let installed = || -> Result<bool> {
            let mut rustc = Command::new(env::var("RUSTC")?);
            let folder = rustc.args(["--print", "target-libdir", "--target", TARGET]).output()?;
            Ok(Path::new(String::from_utf8(folder.stdout)?.trim()).is_dir())
        };
        if !installed()? {
            println!("cargo::warning=running `rustup target add {TARGET}`, which the pages need");
            // Whether rustup is missing or fails, the advice below is the same.
            let _ = Command::new("rustup").args(["target", "add", TARGET]).status();
            ensure!(
                installed()?,
                "Rust's {TARGET} target is missing. Run `rustup target add {TARGET}`, or install \
                 the rust-std-{TARGET} package from where your Rust came, and build again."
            );
        }
        Ok(())
    }

    /// The outer cargo holds the lock on its own target folder, so this one uses another.
    fn compile(root: &Path, target_dir: &Path, optimised: bool) -> Result<PathBuf> {
        let (profile, folder) =
            if optimised { ("wasm-release", "wasm-release") } else { ("dev", "debug") };
        // Both halves must agree on this flag, or hydration fails. The server's other flags are for
        // another processor.
        let erased = env::var_os("CARGO_CFG_ERASE_COMPONENTS").is_some();
        let mut cargo = Command::new(env::var("CARGO")?);
        cargo
            .current_dir(root)
            .args(["build", "--locked", "--package", "ranking-lab-frontend"])
            .args(["--target", TARGET, "--profile", profile, "--target-dir"])
            .arg(target_dir)
            .env("CARGO_ENCODED_RUSTFLAGS", if erased { "--cfg\x1ferase_components" } else { "" })
            .env("CARGO_BUILD_BUILD_DIR", target_dir)
            .env_remove("RUSTC_WORKSPACE_WRAPPER");
        // These describe the server's build, and would mislead the build scripts of the front end.
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("CARGO_CFG_") || text.starts_with("CARGO_FEATURE_") {
                cargo.env_remove(&name);
            }
        }
        ensure!(cargo.status()?.success(), "the front end did not build; its errors are above");
        Ok(target_dir.join(TARGET).join(folder).join("frontend.wasm"))
    }

    /// Puts `NAME.br` and `NAME.gz` beside each file.
    fn compress(folder: &Path) -> Result<()> {
        for entry in fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()? {
            let path = entry.path();
            if path.is_dir() {
                compress(&path)?;
            } else {
                let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
                let mut smaller = brotli::CompressorWriter::new(Vec::new(), 1 << 16, 11, 22);
                let content = fs::read(&path)?;
                encoder.write_all(&content)?;
                smaller.write_all(&content)?;
                fs::write(path.with_added_extension("br"), smaller.into_inner())?;
                fs::write(path.with_added_extension("gz"), encoder.finish()?)?;
            }
        }
        Ok(())
    }
}
