use crate::command_line::Folder;

#[test]
fn files_are_formatted_in_place_unless_they_do_not_parse() {
    let folder = Folder::with(&[("bad.fut", b"def f=(1"), ("notes.txt", b"def  f=1")]);
    folder.write("more/good.fut", "-- ok\ndef  f=1");
    folder
        .arrc("fmt --check more")
        .ends(1, "good.fut is not formatted, from line 2");
    assert_eq!(folder.read("more/good.fut"), "-- ok\ndef  f=1");
    folder.arrc("fmt .").ends(1, "error[syntax]");
    assert_eq!(
        ["more/good.fut", "bad.fut", "notes.txt"].map(|name| folder.read(name)),
        ["-- ok\ndef f = 1\n", "def f=(1", "def  f=1"]
    );
    folder.arrc("fmt --check more").gives("");
    folder.arrc("fmt missing.fut").ends(2, "missing.fut");
    folder.arrc_with("fmt", "def  f=1", &[]).gives("def f = 1");
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_a_file_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with(&[("real.fut", b"def  f=1")]);
    let [real, link] = ["real.fut", "link.fut"].map(|name| folder.path().join(name));
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o754)).unwrap();
    symlink(&real, &link).unwrap();
    folder.arrc("fmt link.fut").gives("");
    assert!(link.is_symlink());
    assert_eq!(
        (
            folder.read("real.fut"),
            real.metadata().unwrap().permissions().mode() & 0o777
        ),
        ("def f = 1\n".into(), 0o754)
    );
}
