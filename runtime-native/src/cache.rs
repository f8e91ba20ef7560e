//! What arrc keeps for the user between runs. All of it can be made again.

use std::path::PathBuf;

pub fn folder() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let all = named
        .filter(|cache| cache.is_absolute())
        .or_else(|| Some(std::env::home_dir()?.join(".cache")));
    Some(all?.join("arrc"))
}

/// The costs of placement that `arrc devices --check` has measured, as in a `.tuning` file.
pub fn costs_file() -> Option<PathBuf> {
    Some(folder()?.join("costs.tuning"))
}
