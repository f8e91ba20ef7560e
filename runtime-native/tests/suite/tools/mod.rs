//! The everyday tools, used as a person or an editor would.

mod fmt;
mod lsp;
mod nans;
mod pkg;
mod profile;
mod repl;
mod script;
mod traces;
mod watch;

use crate::command_line::Folder;

impl Folder {
    fn write(&self, name: &str, text: &str) {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }
}

/// A process that ends with the test, however that ends.
struct Running(std::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}
