//! Runs one of the system's own programs.

use std::{
    io::read_to_string,
    process::{Command, Stdio},
    sync::mpsc,
    thread,
};

use super::LOCAL_TIMEOUT;

/// Blocks. Returns its stdout, or `None` if it failed or timed out.
pub fn read_output(program: &str, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new(program);
    let mut child =
        command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let (stdout, (sender, receiver)) = (child.stdout.take(), mpsc::channel());
    thread::Builder::new().spawn(move || sender.send(stdout.and_then(|stdout| read_to_string(stdout).ok()))).ok();
    let printed = receiver.recv_timeout(LOCAL_TIMEOUT).ok().flatten();
    if printed.is_none() {
        child.kill().ok();
    }
    let succeeded = child.wait().ok()?.success();
    printed.filter(|_| succeeded)
}
