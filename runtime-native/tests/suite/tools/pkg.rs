use crate::command_line::{Folder, Ran};
use std::process::Command;

/// Repositories on this disk, which git takes for those of `example.org`. It is allowed no other way to fetch.
struct Host(Folder);

impl Host {
    fn git(&self, name: &str, line: &str) {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.org",
            "-c",
            "commit.gpgsign=false",
            "-c",
            "tag.gpgsign=false",
        ]);
        let done = git
            .args(line.split(' '))
            .current_dir(self.0.path().join(name))
            .output()
            .unwrap();
        assert!(
            done.status.success(),
            "{}",
            String::from_utf8_lossy(&done.stderr)
        );
    }

    /// The package's one file defines `NAME` as the version's text.
    fn commit(&self, name: &str, version: &str, requirements: &str) {
        let path = format!(
            "example.org/{name}{}",
            if version.starts_with('2') { "@2" } else { "" }
        );
        self.0.write(
            &format!("{name}/futhark.pkg"),
            &format!("package {path}\nrequire {{ {requirements} }}"),
        );
        self.0.write(
            &format!("{name}/lib/{path}/{name}.fut"),
            &format!("def {name} = \"{version}\""),
        );
        ["init -q", "add -A", "commit -qm change"]
            .iter()
            .for_each(|line| self.git(name, line));
    }

    fn release(&self, name: &str, version: &str, requirements: &str) {
        self.commit(name, version, requirements);
        self.git(name, &format!("tag -f v{version}"));
    }

    fn pkg(&self, project: &Folder, line: &str) -> Ran {
        let key = format!("url.{}/.insteadOf", self.0.path().display());
        let settings = [
            ("GIT_ALLOW_PROTOCOL", "file"),
            ("GIT_CONFIG_COUNT", "1"),
            ("GIT_CONFIG_KEY_0", &key),
            ("GIT_CONFIG_VALUE_0", "https://example.org/"),
        ];
        project.arrc_with(&format!("pkg {line}"), "", &settings)
    }
}

fn files(folder: &Folder) -> Vec<String> {
    let all = walkdir::WalkDir::new(folder.path())
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap);
    let name = |entry: walkdir::DirEntry| {
        entry
            .path()
            .strip_prefix(folder.path())
            .unwrap()
            .to_str()
            .unwrap()
            .replace('\\', "/")
    };
    all.filter(|entry| !entry.file_type().is_dir())
        .map(name)
        .collect()
}

#[test]
fn each_package_gets_the_oldest_version_that_will_do() {
    let (host, project) = (Host(Folder::with(&[])), Folder::with(&[]));
    ["1.0.0", "1.2.0", "1.10.0", "2.0.0"]
        .iter()
        .for_each(|version| host.release("base", version, ""));
    host.release("top", "0.1.0", "example.org/base 1.2.0");
    let pkg = |line| host.pkg(&project, line);
    pkg("add example.org/base 1.0.0").ends(0, "Added example.org/base 1.0.0");
    pkg("add example.org/top").ends(0, "Added example.org/top 0.1.0");
    pkg("sync").gives("example.org/base 1.2.0\nexample.org/top 0.1.0");
    project.write(
        "main.fut",
        "import \"lib/example.org/base/base\"\ndef main = base[2] - '0'",
    );
    project.arrc("run main.fut --backend interp").gives("2u8");

    pkg("versions example.org/base").gives("1.0.0\n1.2.0\n1.10.0");
    pkg("upgrade").ends(0, "Upgraded example.org/base 1.0.0 to 1.10.0");
    pkg("add example.org/base 2.0.0").ends(0, "Added example.org/base@2 2.0.0");
    pkg("remove example.org/top").ends(0, "Removed");
    pkg("sync").gives("example.org/base 1.10.0\nexample.org/base@2 2.0.0");
    assert_eq!(
        files(&project),
        [
            "futhark.pkg",
            "lib/example.org/base/base.fut",
            "lib/example.org/base@2/base.fut",
            "main.fut"
        ]
    );
    pkg("add example.org/base 1.3.0").ends(2, "It has 1.0.0, 1.2.0, 1.10.0");
    pkg("remove example.org/top").ends(2, "does not require");
}

#[test]
fn a_sync_keeps_the_projects_own_files() {
    let (host, project) = (Host(Folder::with(&[])), Folder::with(&[]));
    host.commit("draft", "0.0.0", "");
    let pkg = |line| host.pkg(&project, line);
    pkg("init example.org/mine").ends(0, "Wrote");
    pkg("init example.org/mine").ends(2, "already");
    pkg("check").ends(2, "has no .fut files");
    let own = [
        "lib/example.org/mine/mine.fut",
        "lib/helpers/a.fut",
        "lib/util.fut",
    ];
    own.iter().for_each(|name| project.write(name, "def x = 1"));
    pkg("add example.org/draft").ends(0, "example.org/draft 0.0.0-2");
    pkg("sync").ends(0, "");
    pkg("check").ends(0, "");
    assert_eq!(
        files(&project),
        [
            &["futhark.pkg", "lib/example.org/draft/draft.fut"][..],
            &own
        ]
        .concat()
    );
}

#[test]
fn a_failed_sync_changes_nothing() {
    let (host, project) = (Host(Folder::with(&[])), Folder::with(&[]));
    host.release("base", "1.0.0", "");
    let pkg = |line| host.pkg(&project, line);
    pkg("add example.org/base").ends(0, "");
    pkg("sync").ends(0, "");
    let (before, manifest) = (files(&project), project.read("futhark.pkg"));
    let refuses = |requirement: &str, words: &str| {
        project.write(
            "futhark.pkg",
            &manifest.replace('}', &format!("{requirement}\n}}")),
        );
        pkg("sync").ends(2, words);
        assert_eq!(files(&project), before);
    };
    refuses(
        "example.org/absent 1.0.0",
        "Cannot fetch example.org/absent",
    );
    host.release("climber", "1.0.0", "example.org/../../outside 1.0.0");
    refuses("example.org/climber 1.0.0", "is no package path");
    #[cfg(unix)]
    {
        host.commit("linker", "0.9.0", "");
        std::os::unix::fs::symlink(
            "../../..",
            host.0.path().join("linker/lib/example.org/linker/up"),
        )
        .unwrap();
        host.release("linker", "1.0.0", "");
        refuses("example.org/linker 1.0.0", "up is not a plain file");
    }
    host.release("base", "1.0.0", "example.org/base 1.0.0");
    refuses("", "but is now commit");
}

#[test]
fn a_manifest_keeps_its_comments() {
    let project = Folder::with(&[]);
    project.write("futhark.pkg", "\u{feff}-- mine\r\npackage example.org/a--b\r\nrequire{\r\n-- why\r\nexample.org/b   1.0.0 -- old\r\n}\r\n-- end");
    project.arrc("pkg fmt").gives("");
    assert_eq!(
        project.read("futhark.pkg"),
        "-- mine\npackage example.org/a--b\n\nrequire {\n  -- why\n  example.org/b 1.0.0 -- old\n}\n-- end\n"
    );
    project.write("futhark.pkg", "require {\n  example.org/b 1.0\n}");
    project
        .arrc("pkg fmt")
        .ends(2, "line 2: `1.0` is no version");
}
