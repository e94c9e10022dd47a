//! Checks the manual's prose. Other modules compile its code.

use crate::*;
use ptx_tests::files_below;

fn pages() -> Vec<PathBuf> {
    let mut pages = files_below(&CHECKOUT.join("docs"));
    pages.retain(|path| path.extension() == Some("md".as_ref()));
    pages
}

/// The anchors that GitHub makes of a page's headings.
fn anchors_in(text: &str) -> Vec<String> {
    let prose = text.split("```").step_by(2).flat_map(str::lines);
    let headings = prose.filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let mut anchor = heading.trim_start_matches('#').trim().replace(' ', "-");
        anchor.retain(|c| c.is_alphanumeric() || "-_".contains(c));
        anchor.to_lowercase()
    };
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let at_the_top = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"];
    let mut broken = Vec::new();
    for page in pages()
        .into_iter()
        .chain(at_the_top.map(|name| CHECKOUT.join(name)))
    {
        let text = fs::read_to_string(&page).unwrap();
        let prose = String::from_iter(text.split("```").step_by(2));
        let links = prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.parent().unwrap().join(file),
            };
            let has_anchor = |text: String| anchors_in(&text).iter().any(|it| it == anchor);
            if !fs::read_to_string(target).is_ok_and(|text| anchor.is_empty() || has_anchor(text)) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_readme_lists_every_page() {
    let readme = fs::read_to_string(CHECKOUT.join("README.md")).unwrap();
    for page in pages() {
        let link = format!("(docs/{})", page.file_name().unwrap().display());
        assert!(readme.contains(&link), "it lacks {link}");
    }
}
