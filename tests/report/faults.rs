//! Whatever befalls a run, each output is the earlier one or the new one, and nothing else stays.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use crate::support::sketch::sketch;
use crate::support::{Run, Scratch};

const BINARY: &str = env!("CARGO_BIN_EXE_stillframe");
const REPORTS: [&str; 2] = ["out/report.html", "out/site"];

fn arguments<'a>(profile: &'a str, report: &'a str) -> [&'a str; 7] {
    [profile, "-o", report, "--json", "out/summary.json", "--markdown", "out/summary.md"]
}

/// Everything in `out`, hidden or not.
fn outputs(scratch: &Scratch) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = walkdir::WalkDir::new(scratch.path("out")).into_iter().map(Result::unwrap);
    entries.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).ok())).collect()
}

fn succeed(scratch: &Scratch, profile: &str, report: &str) {
    let run = scratch.run(&arguments(profile, report));
    assert_eq!(run.status, 0, "{}", run.stderr);
}

fn with_earlier(report: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("old", sketch("1x gone:1").to_string());
    succeed(scratch.write("new", sketch("1x fresh:1").to_string()), "old", report);
    scratch
}

fn after_shell(scratch: &Scratch, setup: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{setup}; exec \"$0\" \"$@\""), BINARY]).args(arguments);
    command.current_dir(scratch.path(""));
    command
}

fn send(signal: i32, child: &Child) {
    // SAFETY: The child has not been waited for, so the id is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

/// A run that waits for its profile, and the pipe on which it waits.
fn waiting(scratch: &Scratch, mut command: Command) -> (Child, File) {
    assert!(Command::new("mkfifo").arg(scratch.path("pipe")).status().unwrap().success());
    // SAFETY: `signal` may be called after a fork. The tests themselves may be a background job.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        });
    }
    let child = command.spawn().unwrap();
    (child, File::options().write(true).open(scratch.path("pipe")).unwrap())
}

/// Root may write anywhere, so it hands the folder and the run to another user.
fn run_unprivileged(scratch: &Scratch, arguments: &[&str]) -> Run {
    const NOBODY: u32 = 65534;
    // SAFETY: It only reads the process's user.
    if unsafe { libc::geteuid() } != 0 {
        return scratch.run(arguments);
    }
    for entry in walkdir::WalkDir::new(scratch.path("")) {
        lchown(entry.unwrap().path(), Some(NOBODY), Some(NOBODY)).unwrap();
    }
    // That user may have no way into the folder of the build.
    let binary = scratch.path("stillframe");
    if !binary.exists() && fs::hard_link(BINARY, &binary).is_err() {
        assert!(Command::new("cp").arg(BINARY).arg(&binary).status().unwrap().success());
    }
    let mut command = Command::new(&binary);
    let run =
        Run::of(command.args(arguments).current_dir(scratch.path("")).uid(NOBODY).gid(NOBODY));
    fs::remove_file(binary).unwrap();
    run
}

fn set_mode(scratch: &Scratch, name: &str, mode: u32) {
    fs::set_permissions(scratch.path(name), Permissions::from_mode(mode)).unwrap();
}

#[test]
fn a_full_disk_changes_nothing() {
    // With no room at all, and with room for the summaries only.
    for (report, blocks) in REPORTS.into_iter().flat_map(|report| [(report, 0), (report, 20)]) {
        let scratch = with_earlier(report);
        let (earlier, setup) = (outputs(&scratch), format!("trap '' XFSZ; ulimit -f {blocks}"));
        let run = Run::of(&mut after_shell(&scratch, &setup, &arguments("new", report)));
        assert!(run.status == 1 && run.stderr.contains("cannot write out/"), "{}", run.stderr);
        assert!(outputs(&scratch) == earlier, "{report} {blocks}");
    }
}

#[test]
fn the_next_run_clears_what_a_kill_in_mid_write_left() {
    for report in REPORTS {
        let scratch = with_earlier(report);
        let earlier = outputs(&scratch);
        let setup = "ulimit -c 0; ulimit -f 20";
        assert_eq!(
            Run::of(&mut after_shell(&scratch, setup, &arguments("new", report))).status,
            -1
        );
        let left = outputs(&scratch);
        assert!(left.len() > earlier.len() && earlier.iter().all(|(path, it)| left[path] == *it));
        succeed(&scratch, "old", report);
        assert!(outputs(&scratch) == earlier, "{:?}", outputs(&scratch).keys());
    }
}

#[test]
fn an_unwritable_folder_changes_nothing() {
    for (report, folder) in [(REPORTS[0], "out"), (REPORTS[1], "out"), (REPORTS[1], REPORTS[1])] {
        let scratch = with_earlier(report);
        let earlier = outputs(&scratch);
        set_mode(&scratch, folder, 0o555);
        let run = run_unprivileged(&scratch, &arguments("new", report));
        set_mode(&scratch, folder, 0o755);
        assert!(run.status == 1 && run.stderr.contains("Permission denied"), "{}", run.stderr);
        assert!(run.stderr.contains("cannot write out/") && !run.stderr.contains(".tmp"));
        assert!(outputs(&scratch) == earlier, "{report} {folder}");
    }
}

#[test]
fn a_read_only_folder_inside_a_report_is_kept() {
    let scratch = with_earlier("out/site");
    set_mode(scratch.write("out/site/mine/a", "kept"), "out/site/mine", 0o555);
    let earlier = outputs(&scratch);
    let run = run_unprivileged(&scratch, &arguments("old", "out/site"));
    let mode = scratch.path("out/site/mine").metadata().unwrap().mode() & 0o777;
    set_mode(&scratch, "out/site/mine", 0o755);
    assert_eq!((run.status, mode), (0, 0o555), "{}", run.stderr);
    assert!(outputs(&scratch) == earlier, "{:?}", outputs(&scratch).keys());
}

#[test]
fn an_interrupt_ends_the_run_and_erases_the_progress() {
    const ERASE_LINE: &[u8] = b"\r\x1b[2K";
    for (signal, report) in [libc::SIGINT, libc::SIGTERM].into_iter().zip(REPORTS) {
        let scratch = with_earlier(report);
        let earlier = outputs(&scratch);
        let (mut screen, terminal) = terminal();
        let mut command = scratch.command(&arguments("pipe", report));
        command.env("TERM", "xterm").stderr(terminal);
        let (mut child, _pipe) = waiting(&scratch, command);
        let mut shown = vec![0];
        screen.read_exact(&mut shown).unwrap();
        send(signal, &child);
        // On Linux, a terminal that nobody holds ends in an error.
        let _ = screen.read_to_end(&mut shown);
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert!(shown.len() > ERASE_LINE.len() && shown.ends_with(ERASE_LINE), "{shown:?}");
        assert!(outputs(&scratch) == earlier);
    }
}

/// What is shown, and the terminal that a program writes to.
fn terminal() -> (File, File) {
    use std::os::fd::FromRawFd;
    use std::ptr::null_mut;
    let (mut screen, mut terminal) = (0, 0);
    // SAFETY: `openpty` gives two new descriptors, which nothing else owns.
    let opened = unsafe {
        assert_eq!(
            libc::openpty(&mut screen, &mut terminal, null_mut(), null_mut(), null_mut()),
            0
        );
        [screen, terminal].map(|descriptor| File::from_raw_fd(descriptor))
    };
    // Unlike the originals, copies are not inherited by the programs that other tests start.
    opened.map(|file| file.try_clone().unwrap()).into()
}

#[test]
fn an_interrupt_in_mid_write_leaves_nothing_aside() {
    let scratch = with_earlier("out/site");
    let earlier = outputs(&scratch);
    // The run stages everything, and then waits for its turn.
    let turn = File::open(scratch.path("out")).unwrap();
    turn.lock().unwrap();
    let mut child = scratch.command(&arguments("old", "out/site")).spawn().unwrap();
    while fs::read_dir(scratch.path("out")).unwrap().count() < 6 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    send(libc::SIGTERM, &child);
    turn.unlock().unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert!(outputs(&scratch) == earlier, "{:?}", outputs(&scratch).keys());
}

#[test]
fn a_background_job_goes_on_ignoring_ctrl_c() {
    let scratch = Scratch::new();
    let command = after_shell(&scratch, "trap '' INT", &["pipe", "--quiet"]);
    let (mut child, mut pipe) = waiting(&scratch, command);
    send(libc::SIGINT, &child);
    std::io::Write::write_all(&mut pipe, b"main 1\n").unwrap();
    drop(pipe);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_costs_no_file() {
    for report in REPORTS {
        let scratch = with_earlier(report);
        let (_, writer) = std::io::pipe().unwrap();
        let arguments = ["new", "-o", report, "--json", "-", "--markdown", "out/summary.md"];
        let run = Run::of(scratch.command(&arguments).stdout(writer));
        assert!(run.status == 1 && run.stderr.contains("cannot write -"), "{}", run.stderr);
        assert!(scratch.read("out/summary.md").contains("fresh"));
    }
}

#[test]
fn a_file_behind_standard_output_is_appended_to() {
    for (name, redirection) in [("/dev/stdout", "exec >>log"), ("/dev/fd/3", "exec 3>>log")] {
        let scratch = Scratch::new();
        scratch.write("p", "fresh 1\n").write("log", "earlier\n");
        let run = Run::of(&mut after_shell(&scratch, redirection, &["p", "--markdown", name]));
        let log = scratch.read("log");
        assert!(log.starts_with("earlier\n") && log.contains("fresh"), "{log}{}", run.stderr);
    }
}

#[test]
fn runs_onto_the_same_files_leave_each_whole() {
    let scratch = with_earlier(REPORTS[0]);
    let old = outputs(&scratch);
    succeed(&scratch, "new", REPORTS[0]);
    let new = outputs(&scratch);
    let runs = ["old", "new", "old", "new"].map(|profile| {
        scratch.command(&arguments(profile, REPORTS[0])).stderr(Stdio::null()).spawn().unwrap()
    });
    runs.into_iter().for_each(|mut run| assert!(run.wait().unwrap().success()));
    let found = outputs(&scratch);
    assert!(found.keys().eq(old.keys()));
    assert!(found.iter().all(|(path, content)| [&old[path], &new[path]].contains(&content)));
}

#[test]
fn an_input_is_kept_however_it_is_named_or_redirected() {
    for (setup, arguments) in [
        ("exec <a", &["-", "--json", "a"][..]),
        ("exec <a", &["/dev/stdin", "--markdown", "a"]),
        ("exec <a", &["-", "--json", "/dev/stdin"]),
        ("exec <a", &["p", "--notes", "-", "--markdown", "a"]),
        ("ln a b.html; exec <a", &["-", "-o", "b.html"]),
        ("exec >>a", &["a", "--json", "-"]),
        ("exec <a >>a", &["-", "--json", "-"]),
        ("exec 3>>a", &["a", "--json", "/dev/fd/3"]),
        ("ln -s a b", &["a", "--json", "b"]),
        (":", &["a", "--json", "absent/../a"]),
        (":", &["a", "--json", "a/"]),
    ] {
        let scratch = Scratch::new();
        scratch.write("a", "main 1\n").write("p", "main 2\n");
        let run = Run::of(&mut after_shell(&scratch, setup, arguments));
        assert!(run.status == 1 && run.stderr.contains("it is an input"), "{arguments:?}");
        assert_eq!(scratch.read("a"), "main 1\n");
    }
}

#[test]
fn outputs_that_cannot_all_be_written_replace_nothing() {
    let report = ["new", "-o", "out/report.html"];
    for (setup, others, cause) in [
        (":", &["--json", "out/z", "--markdown", "out/z/s.md"][..], "have to be a folder"),
        (":", &["--json", "out/z/s.json", "--markdown", "out/z"], "have to be a folder"),
        (":", &["--json", "out/z/../report.html"], "two outputs"),
        ("exec >>out/report.html", &["--json", "-"], "two outputs"),
        ("exec 4>&-", &["--json", "/dev/fd/4"], "cannot write /dev/fd/4"),
        #[cfg(target_os = "linux")]
        ("exec >/dev/full", &["--json", "-"], "No space left"),
    ] {
        let scratch = with_earlier(REPORTS[0]);
        let earlier = outputs(&scratch);
        let run = Run::of(&mut after_shell(&scratch, setup, &[&report, others].concat()));
        assert!(run.status == 1 && run.stderr.contains(cause), "{others:?}: {}", run.stderr);
        assert!(outputs(&scratch) == earlier, "{others:?}");
    }
}

#[test]
fn files_are_put_back_if_the_folder_cannot_be_replaced() {
    let scratch = with_earlier(REPORTS[1]);
    // A page that is not in the manifest is the user's, and stands in the new one's way.
    scratch.write("out/site/.stillframe-files", "");
    fs::remove_file(scratch.path("out/summary.md")).unwrap();
    let earlier = outputs(&scratch);
    let run = scratch.run(&arguments("new", REPORTS[1]));
    assert!(run.status == 1 && run.stderr.contains("is in the way"), "{}", run.stderr);
    assert!(outputs(&scratch) == earlier, "{:?}", outputs(&scratch).keys());
}

#[test]
fn a_page_that_is_redirected_in_is_not_replaced() {
    let scratch = with_earlier(REPORTS[1]);
    let arguments = ["new", "--notes", "-", "-o", REPORTS[1]];
    let run = Run::of(&mut after_shell(&scratch, "exec <out/site/index.html", &arguments));
    assert!(run.status == 1 && run.stderr.contains("is an input"), "{}", run.stderr);
}
