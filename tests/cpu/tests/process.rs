//! A launch leaves the rest of the process unharmed.

#![cfg(target_os = "linux")]

use ptx_runtime::{Cpu, Error, Launch, kernel};
use ptx_tests::project::Ran;
use std::{fs, process::Command, thread};

ptx_runtime::embed!();

kernel! {
    unsafe fn count_threads(out: &mut [i32]);
    unsafe fn count_warps(count: &mut [i32]);
    unsafe fn count_down(turn: &mut [i32], order: &mut [i32]);
}

/// Half of the mappings that Linux gives a process by default.
const MAPPINGS_ALLOWED: usize = 65_530 / 2;

/// Runs blocks of 1,024 threads that meet at a barrier.
fn meet(cpu: &Cpu, blocks: usize) -> Result<(), Error> {
    let mut counts = vec![0; blocks];
    unsafe { count_threads(cpu, Launch::new(blocks as u32, 1024), &mut counts)? };
    assert_eq!(counts, vec![1024; blocks]);
    Ok(())
}

fn mappings() -> usize {
    fs::read_to_string("/proc/self/maps")
        .unwrap()
        .lines()
        .count()
}

/// Runs `test` in a process that has no other test's threads, after this shell command.
fn alone(name: &str, setup: &str, test: impl FnOnce()) {
    const IS_ALONE: &str = "PTX_TEST_IS_ALONE";
    if std::env::var_os(IS_ALONE).is_some() {
        return test();
    }
    let mut shell = Command::new("sh");
    shell
        .arg("-c")
        .arg(format!("{setup}; exec \"$0\" --exact {name}"));
    shell
        .arg(std::env::current_exe().unwrap())
        .env(IS_ALONE, "1");
    Ran::of(&mut shell).succeeds(&["1 passed"]);
}

#[test]
fn many_workers_share_a_budget_of_stacks() -> Result<(), Error> {
    for workers in [48, 256] {
        let cpu = Cpu::with_threads(workers)?;
        meet(&cpu, 4 * workers)?;
        assert!(mappings() < MAPPINGS_ALLOWED, "{}", mappings());
        thread::spawn(|| ()).join().unwrap();
    }
    Ok(())
}

#[test]
fn a_thread_that_waits_lets_later_threads_and_blocks_run() -> Result<(), Error> {
    for cpu in [Cpu::with_threads(1)?, Cpu::with_threads(3)?] {
        let mut order = [0; 201];
        let launch = Launch::new(50, 4);
        unsafe { count_down(&cpu, launch, &mut [199], &mut order)? };
        assert!(order[..200].iter().copied().eq((0..200).rev()));

        let never = unsafe { count_down(&cpu, launch, &mut [200], &mut order) };
        assert!(never.unwrap_err().to_string().contains("can never end"));
    }
    Ok(())
}

#[test]
fn a_lane_may_pass_an_unset_variable_to_a_shuffle() {
    let mut count = [0; 2];
    unsafe { count_warps(&Cpu::new(), Launch::new(1, 64), &mut count).unwrap() };
    assert_eq!(count, [2, 0]);
}

#[test]
fn stacks_are_returned_when_there_is_no_room_for_all() {
    let too_little_for_a_block = "ulimit -v 800000";
    alone(
        "stacks_are_returned_when_there_is_no_room_for_all",
        too_little_for_a_block,
        || {
            let before = mappings();
            let message = meet(&Cpu::new(), 1).unwrap_err().to_string();
            assert!(
                message.contains("there is no room for its stack"),
                "{message}"
            );
            assert!(mappings() < before + 20);

            let mut count = [0];
            unsafe { count_threads(&Cpu::new(), Launch::new(1, 64), &mut count).unwrap() };
            assert_eq!(count, [64]);
        },
    );
}

unsafe extern "C" {
    fn fork() -> i32;
    fn waitpid(process: i32, status: *mut i32, options: i32) -> i32;
    safe fn alarm(seconds: u32) -> u32;
    safe fn _exit(status: i32) -> !;
}

#[test]
fn a_child_that_was_forked_after_a_launch_can_launch() {
    alone(
        "a_child_that_was_forked_after_a_launch_can_launch",
        "true",
        || {
            let cpus = [Cpu::new(), Cpu::with_threads(2).unwrap()];
            let all_work = || cpus.iter().all(|cpu| meet(cpu, 4).is_ok());
            assert!(all_work());

            let child = unsafe { fork() };
            if child == 0 {
                // A hang ends as a signal.
                alarm(60);
                _exit(i32::from(!all_work()));
            }
            let mut status = -1;
            assert_eq!(unsafe { waitpid(child, &mut status, 0) }, child);
            assert_eq!(status, 0);
        },
    );
}
