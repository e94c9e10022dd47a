//! A build shares the machine: with its own many files, and with other builds.

use crate::{servers::wait_until, *};
use std::{process::Stdio, thread::sleep, time::Duration};

/// PTX with one empty kernel, which takes ptxas only a moment.
pub fn ptx(kernel: &str) -> String {
    format!(
        ".version 7.0\n.target sm_80\n.address_size 64\n.visible .entry {kernel}()\n{{\nret;\n}}\n"
    )
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_thousand_files_take_a_few_threads_for_each_job() {
    let project = project(&[]);
    // They are all alike, so all but the first come from the cache.
    for number in 0..1000 {
        project.write(&format!("k{number}.ptx"), ptx("k"));
    }
    // Meanwhile the others pile up behind it.
    let wrapper = wrapper(&project, "sleep 0.5; exec \"$@\"");
    let mut script = project.script(&["dir=.", "archs=80-real,86-real"]);
    script
        .envs([("NUM_JOBS", "2"), ("PTX_COMPILER_WRAPPER", &wrapper)])
        .stdout(Stdio::null());
    let mut build = script.spawn().unwrap();
    let mut most_threads = 0;
    while build.try_wait().unwrap().is_none() {
        let threads = fs::read_dir(format!("/proc/{}/task", build.id())).unwrap();
        most_threads = most_threads.max(threads.count());
        sleep(Duration::from_millis(5));
    }
    assert_eq!(project.modules().len(), 1000);
    // Four for each job, the main one, one for the cache's locks, and some that are just ending.
    assert!((3..=14).contains(&most_threads), "{most_threads}");
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn a_build_waits_for_another_at_work_but_not_for_one_that_is_suspended() {
    let project = project(&[("k.ptx", &ptx("k"))]);
    let wrapper = wrapper(
        &project,
        "echo $WHO >> $log\n\
         [ $WHO = first ] && for _ in $(seq 1200); do [ -e $log.go ] || sleep 0.1; done\n\
         exec \"$@\"",
    );
    let start = |who: &str| {
        let mut script = project.script(&["file=k.ptx", "archs=80-real"]);
        script
            .envs([("WHO", who), ("PTX_COMPILER_WRAPPER", &wrapper)])
            .env("OUT_DIR", project.path(&format!("../{who}")));
        script.stdout(Stdio::null()).spawn().unwrap()
    };
    let signal = |name: &str, process: u32| {
        let kill = format!("kill -{name} {process}");
        Ran::of(Command::new("sh").args(["-c", &kill])).succeeds(&[]);
    };
    let mut first = start("first");
    wait_until(|| fs::read(project.path("../log")).is_ok_and(|log| !log.is_empty()));
    let mut second = start("second");
    // That is longer than a lock lasts unless it is renewed.
    sleep(Duration::from_secs(7));
    let compiled_meanwhile = take_log(&project);

    signal("STOP", first.id());
    wait_until(|| project.path("../second/ptx/manifest.json").exists());
    signal("CONT", first.id());
    project.write("../log.go", "");
    assert!(second.wait().unwrap().success() && first.wait().unwrap().success());
    assert_eq!(compiled_meanwhile, "first");
    assert_eq!(take_log(&project), "second");
    let built_by = |who| Built::all_in(&project.path(who));
    assert!(built_by("../first") == built_by("../second"));
}
