//! Servers on this machine's loopback address. The benchmark `farm` uses this file too.

use serde_json::Value;
use std::{
    fs,
    net::{TcpListener, TcpStream},
    path::Path,
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};
use tempfile::TempDir;

/// The farm is set up with the files that this page shows.
const MANUAL: &str = include_str!("../../../docs/build-speed.md");

/// Waits for something that must happen.
#[track_caller]
pub fn wait_until(mut has_happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !has_happened() {
        assert!(start.elapsed().as_secs() < 120, "it did not happen");
        sleep(Duration::from_millis(20));
    }
}

pub fn free_port() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port().to_string()
}

/// A server, which is killed when it is dropped.
pub struct Server(Child);

impl Server {
    /// Starts the command, and waits until it listens on `port`.
    pub fn start(command: &mut Command, port: &str) -> Self {
        let mut server = Self(command.stdout(Stdio::null()).spawn().unwrap());
        wait_until(|| {
            assert!(server.0.try_wait().unwrap().is_none(), "{command:?} ended");
            TcpStream::connect(format!("127.0.0.1:{port}")).is_ok()
        });
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// sccache's scheduler, its build servers, and the daemon of one client.
pub struct Farm {
    pub servers: Vec<Server>,
    _daemon: Server,
    _scheduler: Server,
    daemon_port: &'static str,
    _dir: TempDir,
}

impl Farm {
    /// The cores are lists for `taskset`, with one for each server. `bwrap` is the servers' sandbox.
    pub fn start(client_cores: &str, server_cores: &[String], bwrap: &Path) -> Self {
        let dir = TempDir::new().unwrap();
        let scheduler_port = free_port();
        let configure = |title: &str, port: &str| {
            let (_, rest) = MANUAL.split_once(&format!("```toml\n# {title}")).unwrap();
            let (block, _) = rest.split_once("```").unwrap();
            let own_dir = dir.path().join(port);
            let text = format!("# {block}")
                .replace("10.0.0.1:10600", &format!("127.0.0.1:{scheduler_port}"))
                .replace("10.0.0.2:10501", &format!("127.0.0.1:{port}"))
                .replace("/var/sccache", own_dir.to_str().unwrap())
                .replace("/usr/bin/bwrap", bwrap.to_str().unwrap());
            assert!(!text.contains("10.0.0."), "{text}");
            fs::create_dir(&own_dir).unwrap();
            let file = own_dir.join("config");
            fs::write(&file, text).unwrap();
            file
        };
        // No variable of the user's may lead these to another cache or farm.
        let on = |cores: &str| {
            let mut command = Command::new("taskset");
            command.args(["--cpu-list", cores]).env_clear();
            command.env("PATH", std::env::var_os("PATH").unwrap());
            command
                .env("HOME", dir.path())
                .env("SCCACHE_NO_DAEMON", "1");
            command
        };

        let mut command = on(&server_cores.join(","));
        command.args(["sccache-dist", "scheduler", "--config"]);
        command.arg(configure("scheduler.toml", &scheduler_port));
        let scheduler = Server::start(&mut command, &scheduler_port);

        let start_server = |cores: &String| {
            let port = free_port();
            let mut command = on(cores);
            // A server must be root, and a namespace of its own is enough for that.
            command.args(["unshare", "--map-root-user"]);
            command.args(["sccache-dist", "server", "--config"]);
            Server::start(command.arg(configure("server.toml", &port)), &port)
        };
        let servers = server_cores.iter().map(start_server).collect();

        let daemon_port: &str = free_port().leak();
        let mut command = on(client_cores);
        command
            .arg("sccache")
            .env("SCCACHE_START_SERVER", "1")
            .env("SCCACHE_SERVER_PORT", daemon_port)
            .env("SCCACHE_CONF", configure("~/.config", daemon_port));
        let farm = Self {
            servers,
            _daemon: Server::start(&mut command, daemon_port),
            _scheduler: scheduler,
            daemon_port,
            _dir: dir,
        };
        wait_until(|| farm.status()["num_servers"] == server_cores.len());
        farm
    }

    /// With these, a build sends its steps to the farm, even those that sccache has in its cache.
    pub fn variables(&self) -> [(&'static str, &'static str); 3] {
        [
            ("PTX_COMPILER_WRAPPER", "sccache"),
            ("SCCACHE_SERVER_PORT", self.daemon_port),
            ("SCCACHE_RECACHE", "1"),
        ]
    }

    /// What the scheduler knows.
    pub fn status(&self) -> Value {
        self.ask(&["--dist-status"])["SchedulerStatus"][1].take()
    }

    /// What became of the steps since the last call.
    pub fn take_steps(&self) -> Steps {
        let stats = self.ask(&["--show-stats", "--stats-format=json"])["stats"].take();
        self.ask(&["--zero-stats"]);
        let by_server = stats["dist_compiles"].as_object().unwrap().values();
        Steps {
            remote: by_server.filter_map(Value::as_u64).sum(),
            local: stats["dist_errors"].as_u64().unwrap(),
            failed: stats["compile_fails"].as_u64().unwrap(),
        }
    }

    fn ask(&self, arguments: &[&str]) -> Value {
        let mut sccache = Command::new("sccache");
        let output = sccache.args(arguments).envs(self.variables()).output();
        serde_json::from_slice(&output.unwrap().stdout).unwrap_or_default()
    }
}

/// Numbers of steps, as sccache counts them.
#[derive(Debug, Default)]
pub struct Steps {
    pub remote: u64,
    /// No server took these, so its daemon ran them.
    pub local: u64,
    /// These include the ones that the build killed.
    pub failed: u64,
}
