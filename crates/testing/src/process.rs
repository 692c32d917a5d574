//! A child process that a test can pause, kill and wait for.

use std::{
    ffi::OsStr,
    os::unix::{fs::MetadataExt, process::CommandExt},
    path::Path,
    process::{Child, Command, ExitStatus},
};

/// Killed when dropped.
pub struct Process(pub Child);

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        // The mock Kafka's sockets would stay open in the child, and its outages go unnoticed.
        close_fds::set_fds_cloexec_threadsafe(3, &[]);
        let program = command.get_program().to_owned();
        Self(
            command
                .spawn()
                .unwrap_or_else(|error| panic!("{program:?}: {error}; scripts/test installs it")),
        )
    }

    /// Sends a signal by name, such as `STOP`, `CONT` or `TERM`.
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.0.id());
        assert!(
            Command::new("sh").args(["-c", &kill]).status().is_ok_and(|status| status.success()),
            "{kill}"
        );
    }

    /// Sends a signal, unless the process has already ended, and waits for its end.
    pub fn end(&mut self, signal: &str) -> ExitStatus {
        if matches!(self.0.try_wait(), Ok(None)) {
            self.signal(signal);
        }
        self.0.wait().expect("it is our child")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end("KILL");
    }
}

/// A command that works in `folder`. Database servers refuse to run as root, so under root the
/// command runs as `nobody`, who is given the folder.
pub(crate) fn unprivileged(program: impl AsRef<OsStr>, folder: &Path) -> Command {
    const NOBODY: u32 = 65_534;
    let mut command = Command::new(program);
    if folder.metadata().is_ok_and(|folder| [0, NOBODY].contains(&folder.uid())) {
        std::os::unix::fs::chown(folder, Some(NOBODY), Some(NOBODY)).expect("root owns the folder");
        command.uid(NOBODY).gid(NOBODY);
    }
    command.current_dir(folder);
    command
}
