//! A build on sccache's farm, with real servers on this machine.

use crate::{
    scheduling::ptx,
    servers::{Farm, wait_until},
    *,
};
use std::thread;

/// The front end needs about a second for this tree of instances.
const SLOW: &str = r#"
template <int Depth, int Path> struct Tree {
    static const int leaves = Tree<Depth - 1, 2 * Path>::leaves + Tree<Depth - 1, 2 * Path + 1>::leaves;
};
template <int Path> struct Tree<0, Path> { static const int leaves = 1; };
extern "C" __global__ void slow(float* x) { *x = sinf(*x) + Tree<12, 0>::leaves; }
"#;

/// The servers' sandbox. It logs each step, and holds it or fails it while a file says so.
const SANDBOX: &str = r#"
[ "$1" = --version ] || echo step >> $log
for _ in $(seq 1200); do [ -e $log.hold ] || break; sleep 0.1; done
[ -e $log.fail ] && echo "the server is broken" >&2 && exit 1
exec bwrap "$@"
"#;

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "needs sccache-dist and bubblewrap")]
fn a_farm_runs_more_steps_than_cargo_has_jobs_and_its_faults_change_nothing() {
    let project = project(&[
        ("slow.cu", SLOW),
        ("a.ptx", &ptx("a")),
        ("b.ptx", &ptx("b")),
    ]);
    let build = |variables: &[(&str, &str)]| {
        let alone = [("NUM_JOBS", "1"), ("PTX_CACHE_DIR", "off")];
        project.build_with("dir=. archs=80-real", &[variables, &alone].concat())
    };
    build(&[]).succeeds(&[]);
    let expected = project.modules();

    let status = fs::read_to_string("/proc/self/status").unwrap();
    let mut lines = status.lines();
    let cores = lines.find_map(|line| line.strip_prefix("Cpus_allowed_list:"));
    let cores = cores.unwrap().trim();
    let sandbox = wrapper(&project, SANDBOX);
    let mut farm = Farm::start(cores, &[cores.into(), cores.into()], sandbox.as_ref());
    let variables = farm.variables();
    let build_on_farm = || {
        let output = build(&variables).succeeds(&[]);
        assert!(project.modules() == expected);
        output
    };

    assert!(!build_on_farm().contains("warning"));
    assert_eq!(farm.take_steps().remote, 4);

    // The servers fail every step.
    project.write("../log.fail", "");
    assert!(build_on_farm().contains("the server is broken"));
    fs::remove_file(project.path("../log.fail")).unwrap();

    // One job keeps both servers busy, and then one of them dies.
    take_log(&project);
    farm.take_steps();
    project.write("../log.hold", "");
    thread::scope(|scope| {
        scope.spawn(build_on_farm);
        let log = || fs::read_to_string(project.path("../log")).unwrap();
        wait_until(|| log().lines().count() >= 2);
        farm.servers.pop();
        fs::remove_file(project.path("../log.hold")).unwrap();
    });
    let steps = farm.take_steps();
    assert!(
        steps.remote > 0 && steps.local + steps.failed > 0,
        "{steps:?}"
    );

    // The scheduler still lists dead servers, so the daemon starts compilers that have no slot.
    farm.servers.clear();
    assert!(!build_on_farm().contains("warning"));
    let steps = farm.take_steps();
    assert!(steps.failed > 0, "none was killed: {steps:?}");
}
