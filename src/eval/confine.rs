//! What a worker gives up before it runs anything: its standard streams, spare memory and, on
//! Linux, every system call that could open a file, a socket or a program.

use std::io::{self, Read, Write};

type Pipes = (Box<dyn Read + Send>, Box<dyn Write + Send>);

/// Returns the pipes from and to the host.
#[cfg(unix)]
pub fn confine() -> io::Result<Pipes> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let (input, output) = crate::process::take_stdio()?;
    for (resource, most) in [(Resource::Data, crate::limits::WORKER_MEMORY_BYTES as u64), (Resource::Core, 0)]
    {
        let most = Some(getrlimit(resource).maximum.map_or(most, |already| already.min(most)));
        setrlimit(resource, Rlimit { current: most, maximum: most })?;
    }
    #[cfg(target_os = "linux")]
    filter_system_calls().map_err(io::Error::other)?;
    Ok((Box::new(input), Box::new(output)))
}

#[cfg(not(unix))]
pub fn confine() -> io::Result<Pipes> {
    Ok((Box::new(io::stdin()), Box::new(io::stdout())))
}

/// Allows what computing, threads and the open pipes need. All else answers "no such call".
#[cfg(target_os = "linux")]
fn filter_system_calls() -> Result<(), seccompiler::Error> {
    use libc::*;
    use seccompiler::{
        BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
        SeccompRule,
    };

    #[rustfmt::skip]
    let harmless = [
        SYS_read, SYS_write, SYS_writev, SYS_close, SYS_getcwd,
        SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise,
        SYS_futex, SYS_sched_yield, SYS_sched_getaffinity, SYS_set_robust_list, SYS_rseq, SYS_membarrier,
        SYS_clock_gettime, SYS_clock_nanosleep, SYS_nanosleep, SYS_getrandom, SYS_getpid, SYS_gettid,
        SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack, SYS_restart_syscall,
        SYS_exit, SYS_exit_group,
    ];
    let first_argument =
        |test, value| SeccompRule::new(vec![SeccompCondition::new(0, SeccompCmpArgLen::Dword, test, value)?]);
    let threads_only = first_argument(SeccompCmpOp::MaskedEq(CLONE_THREAD as u64), CLONE_THREAD as u64)?;
    let itself_only = first_argument(SeccompCmpOp::Eq, std::process::id().into())?;
    let rules = harmless
        .map(|call| (call, Vec::new()))
        .into_iter()
        .chain([(SYS_clone, vec![threads_only]), (SYS_tgkill, vec![itself_only])]);
    let filter = SeccompFilter::new(
        rules.collect(),
        SeccompAction::Errno(ENOSYS as u32),
        SeccompAction::Allow,
        std::env::consts::ARCH.try_into()?,
    )?;
    seccompiler::apply_filter_all_threads(&BpfProgram::try_from(filter)?)
}
