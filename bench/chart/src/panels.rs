//! Chooses the figures that the chart shows.

use crate::report::Report;

/// Bars that share a scale.
pub struct Panel {
    pub title: &'static str,
    pub unit: &'static str,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub label: &'static str,
    pub is_ours: bool,
    pub value: f64,
}

/// One of the things that a benchmark compares.
struct Contender {
    /// The name of its row or column in the benchmark's output.
    printed: &'static str,
    label: &'static str,
    is_ours: bool,
}

const fn ours(printed: &'static str, label: &'static str) -> Contender {
    Contender {
        printed,
        label,
        is_ours: true,
    }
}

const fn peer(printed: &'static str, label: &'static str) -> Contender {
    Contender {
        printed,
        label,
        is_ours: false,
    }
}

const BUILD_LIBRARIES: &[Contender] = &[
    ours("ptx-build", "ptx"),
    peer("bindgen_cuda", "bindgen_cuda"),
    peer("cudaforge", "cudaforge"),
];

const WARM_LAUNCHES: &[Contender] = &[
    ours("ptx", "ptx"),
    ours("ptx, lent", "ptx, lent buffers"),
    peer("cudarc", "cudarc"),
    peer("raw", "cuLaunchKernel"),
];

const FIRST_LAUNCHES: &[Contender] = &[
    ours("ptx", "ptx"),
    peer("bare driver", "driver, same fatbin"),
    peer("PTX text", "driver, from PTX"),
];

/// `figure` finds a contender's value by its printed name.
fn panel(
    title: &'static str,
    unit: &'static str,
    contenders: &[Contender],
    figure: impl Fn(&str) -> Result<f64, String>,
) -> Result<Panel, String> {
    let mut bars = Vec::new();
    for contender in contenders {
        bars.push(Bar {
            label: contender.label,
            is_ours: contender.is_ours,
            value: figure(contender.printed)?,
        });
    }
    Ok(Panel { title, unit, bars })
}

/// The panels for the output of `build-time`.
pub fn of_builds(report: &Report) -> Result<Vec<Panel>, String> {
    let one_target = |title, column| {
        panel(title, "s", BUILD_LIBRARIES, |row| {
            report.figure("PTX for 90", row, column)
        })
    };

    Ok(vec![
        one_target("Compiling the build dependency", "its dependencies")?,
        one_target("Cold build, PTX for one target", "cold")?,
        one_target("Rebuild after cargo clean -p", "after `cargo clean -p`")?,
        one_target("Rebuild after editing a comment", "after a comment")?,
    ])
}

/// The panels for the output of `launch`.
pub fn of_launches(report: &Report) -> Result<Vec<Panel>, String> {
    let warm = |title, row| {
        panel(title, "µs", WARM_LAUNCHES, |column| {
            report.figure("µs a launch", row, column)
        })
    };
    let first = |column: &str| report.figure("ms", "first launch", column);
    Ok(vec![
        panel(
            "First launch from a large module",
            "ms",
            FIRST_LAUNCHES,
            first,
        )?,
        warm("Launch on the default stream", "default stream")?,
        warm("Launch on a created stream", "created stream")?,
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUILDS: &str = "\
| PTX for 90 | its dependencies | cold | after `cargo clean -p` | after a comment |
|---|---|---|---|---|
| ptx-build | 1.0 s | 2.0 s | 3.00 s | 4.00 s |
| bindgen_cuda | 5.0 s | 6.0 s | 7.00 s | 8.00 s |
| cudaforge | 9.0 s | 10.0 s | 11.00 s | 12.00 s |

| Six targets | cold | size |
|---|---|---|
| ptx-build | 13 s | 0.10 MB |
| nvcc, one process a file | 14 s | 0.20 MB |
| nvcc `--threads`, file by file | 15 s | 0.30 MB |
";

    const LAUNCHES: &str = "\
Card 90

| µs a launch | raw | cudarc | ptx | ptx, lent |
|---|---|---|---|---|
| default stream | 1.000 (1.000×) | 2.000 (2.000×) | 3.000 (3.000×) | 4.000 (4.000×) |
| created stream | 5.000 (1.000×) | 6.000 (1.200×) | 7.000 (1.400×) | 8.000 (1.600×) |

| ms | bare driver | ptx | PTX text |
|---|---|---|---|
| first launch | 9.00 | 10.00 (1.111×) | 1100 (122×) |
";

    fn report(text: &str) -> Report {
        Report {
            path: "saved.txt".into(),
            text: text.into(),
        }
    }

    fn values(panels: &[Panel]) -> Vec<f64> {
        let bars = panels.iter().flat_map(|panel| &panel.bars);
        bars.map(|bar| bar.value).collect()
    }

    #[test]
    fn each_bar_gets_its_own_cell() {
        let builds = of_builds(&report(BUILDS)).unwrap();
        let expected = [1, 5, 9, 2, 6, 10, 3, 7, 11, 4, 8, 12];
        assert_eq!(values(&builds), expected.map(f64::from));

        let launches = of_launches(&report(LAUNCHES)).unwrap();
        let expected = [10, 9, 1100, 3, 4, 2, 1, 7, 8, 6, 5];
        assert_eq!(values(&launches), expected.map(f64::from));
    }

    #[test]
    fn what_is_missing_is_named() {
        let error = |text: &str| of_builds(&report(text)).err().unwrap();
        assert!(error(LAUNCHES).starts_with("saved.txt has no table \"PTX for 90\""));
        assert!(error(&BUILDS.replace("cold", "warm")).contains("no column \"cold\""));
        assert!(error(&BUILDS.replace("6.0", "NaN")).contains("no time for \"bindgen_cuda\""));

        // The next table has a row of this name, which must not stand in.
        let without_row = BUILDS.replacen("ptx-build", "other", 1);
        assert!(error(&without_row).contains("no row \"ptx-build\" in the table \"PTX for 90\""));
    }
}
