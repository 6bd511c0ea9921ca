//! The time and peak memory of a whole process. Memory is measured only on Linux.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const RUNS: usize = 3;
/// A run that takes longer is not repeated.
const LONG_RUN: f64 = 10.0;

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// On all cores together, which says more than `seconds` on a busy machine. Daemons are left out.
    pub processor_seconds: f64,
    pub megabytes: f64,
}

/// `STILLFRAME` can name another build.
pub fn program() -> String {
    std::env::var("STILLFRAME").unwrap_or(env!("CARGO_BIN_EXE_stillframe").to_owned())
}

/// Runs a shell command in a scratch folder. `$0` is the input, and `$1` the benchmark itself.
pub fn best(script: &str, input: &Path) -> Option<Cost> {
    let mut best = measure(script, input)?;
    for _ in 1..if best.seconds > LONG_RUN { 1 } else { RUNS } {
        let next = measure(script, input)?;
        best = Cost {
            seconds: best.seconds.min(next.seconds),
            processor_seconds: best.processor_seconds.min(next.processor_seconds),
            megabytes: best.megabytes.max(next.megabytes),
        };
    }
    Some(best)
}

/// The memory is the peak of the largest process that runs in the scratch folder, daemons included.
fn measure(script: &str, input: &Path) -> Option<Cost> {
    let scratch = tempfile::tempdir().unwrap();
    let mut command = Command::new("sh");
    command
        .args(["-c", script])
        .arg(input)
        .arg(std::env::current_exe().unwrap())
        .current_dir(scratch.path());
    let start = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?;
    let waiter = std::thread::spawn(move || (wait(child), start.elapsed()));
    let mut kilobytes: f64 = 0.0;
    // Only daemons have to be watched. Looking more often would take time from what is measured.
    while !waiter.is_finished() {
        let processes =
            std::fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.path());
        let ours = processes.filter(|process| {
            process.join("cwd").read_link().is_ok_and(|folder| folder == scratch.path())
        });
        kilobytes = ours.filter_map(|process| peak_kilobytes(&process)).fold(kilobytes, f64::max);
        std::thread::sleep(Duration::from_millis(200));
    }
    let (own, elapsed) = waiter.join().unwrap();
    let (own_kilobytes, processor_seconds) = own?;
    let megabytes = kilobytes.max(own_kilobytes) * 1.024 / 1e3;
    Some(Cost { seconds: elapsed.as_secs_f64(), processor_seconds, megabytes })
}

/// The peak kilobytes and processor seconds of the process and of those that it waited for, if it succeeds.
#[cfg(target_os = "linux")]
fn wait(child: Child) -> Option<(f64, f64)> {
    // SAFETY: All zeros are a valid `rusage`, and both pointers outlive the call.
    let (status, usage) = unsafe {
        let (mut status, mut usage) = (1, std::mem::zeroed::<libc::rusage>());
        libc::wait4(child.id() as i32, &mut status, 0, &mut usage);
        (status, usage)
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    (status == 0)
        .then(|| (usage.ru_maxrss as f64, seconds(usage.ru_utime) + seconds(usage.ru_stime)))
}

#[cfg(not(target_os = "linux"))]
fn wait(mut child: Child) -> Option<(f64, f64)> {
    child.wait().ok()?.success().then_some((0.0, 0.0))
}

fn peak_kilobytes(process: &Path) -> Option<f64> {
    let status = std::fs::read_to_string(process.join("status")).ok()?;
    status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?
        .trim()
        .trim_end_matches(" kB")
        .parse()
        .ok()
}
