//! Replaces the packages in `lib`, all at once or not at all.
//!
//! The new ones are written to `lib/~new`. Each host's folder then moves to `lib/~old`, and the new one takes its
//! place. If a move fails, those before it are undone. Whatever else is in `lib` is the user's, and stays.

use crate::path::PackagePath;
use crate::repository::Release;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

pub fn install(lib: &Path, releases: &[Release], own: Option<&PackagePath>) -> Result<(), String> {
    let (new, old) = (lib.join("~new"), lib.join("~old"));
    if old.exists() {
        return Err(format!(
            "A sync was cut short, and {} has what it moved away. Move back what you need, and delete it",
            old.display()
        ));
    }
    let mut files = vec![];
    for release in releases {
        files.extend(
            release
                .files()?
                .into_iter()
                .map(|(name, bytes)| (new.join(release.path.folder()).join(name), bytes)),
        );
    }
    let outcome = write_all(&new, &files).and_then(|()| move_all(&moves(lib, &new, &old, own)?));
    // After a failure these hold nothing of the user's, unless a move could not be undone.
    let tidied = match outcome {
        Ok(()) => remove(&new).and_then(|()| remove(&old)),
        Err(_) => remove(&new).map(|()| _ = fs::remove_dir(&old)),
    };
    outcome
        .and(tidied)
        .map_err(|error| format!("Cannot write to {}: {error}", lib.display()))
}

fn remove(folder: &Path) -> io::Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)
    } else {
        Ok(())
    }
}

fn write_all(new: &Path, files: &[(PathBuf, Vec<u8>)]) -> io::Result<()> {
    remove(new)?;
    fs::create_dir_all(new)?;
    files
        .iter()
        .try_for_each(|(path, bytes)| make_room(path).and_then(|()| fs::write(path, bytes)))
}

fn make_room(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn names(folder: &Path) -> io::Result<Vec<std::ffi::OsString>> {
    folder
        .read_dir()?
        .map(|entry| Ok(entry?.file_name()))
        .collect()
}

/// A folder with a dot in its name is taken for a host's. The project's own package moves out with it, and back in.
fn moves(
    lib: &Path,
    new: &Path,
    old: &Path,
    own: Option<&PackagePath>,
) -> io::Result<Vec<[PathBuf; 2]>> {
    let (arriving, mut leaving) = (names(new)?, names(lib)?);
    let is_host = |name: &std::ffi::OsString| {
        Path::new(name).extension().is_some() && lib.join(name).is_dir()
    };
    leaving.retain(|name| is_host(name) || arriving.contains(name));
    let kept = own
        .map(PackagePath::folder)
        .filter(|own| lib.join(own).exists() && leaving.iter().any(|host| own.starts_with(host)));
    let out = leaving.iter().map(|name| [lib.join(name), old.join(name)]);
    let back = kept.iter().map(|own| [old.join(own), lib.join(own)]);
    Ok(out
        .chain(arriving.iter().map(|name| [new.join(name), lib.join(name)]))
        .chain(back)
        .collect())
}

fn move_all(moves: &[[PathBuf; 2]]) -> io::Result<()> {
    for (done, [from, to]) in moves.iter().enumerate() {
        if let Err(error) = make_room(to).and_then(|()| fs::rename(from, to)) {
            moves[..done]
                .iter()
                .rev()
                .try_for_each(|[from, to]| fs::rename(to, from))?;
            return Err(error);
        }
    }
    Ok(())
}
