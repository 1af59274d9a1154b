//! Reading the manual's Markdown.

use crate::support::*;
use std::fmt;

const FENCE: &str = "```";

pub struct Page {
    /// From the top of the checkout.
    pub path: String,
    /// All that is outside the blocks.
    pub prose: String,
    pub blocks: Vec<Block>,
}

/// A fenced block.
pub struct Block {
    pub page: String,
    pub line: usize,
    /// The last heading before it.
    pub section: String,
    pub language: String,
    pub text: String,
}

impl fmt::Display for Block {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.page, self.line)
    }
}

pub fn all() -> Vec<Page> {
    let files = archive::files(in_checkout("docs")).into_iter().filter(|file| file.ends_with(".md"));
    files.map(|file| format!("docs/{file}")).chain(["README.md".into()]).map(Page::read).collect()
}

pub fn blocks() -> Vec<Block> {
    all().into_iter().flat_map(|page| page.blocks).collect()
}

#[track_caller]
pub fn blocks_in(language: &str) -> Vec<Block> {
    let found: Vec<_> = blocks().into_iter().filter(|block| block.language == language).collect();
    assert!(!found.is_empty(), "the manual has no block of {language}");
    found
}

fn heading(line: &str) -> Option<&str> {
    line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' ')
}

impl Page {
    fn read(path: String) -> Self {
        let markdown = std::fs::read_to_string(in_checkout(&path)).unwrap();
        let mut page = Self { path, prose: String::new(), blocks: Vec::new() };
        let mut section = "";
        let mut lines = markdown.lines().zip(1..);
        while let Some((line, number)) = lines.next() {
            let Some(language) = line.trim_start().strip_prefix(FENCE) else {
                section = heading(line).unwrap_or(section);
                page.prose.extend([line, "\n"]);
                continue;
            };
            // A block in a list is indented as its fence is.
            let indent = &line[..line.len() - line.trim_start().len()];
            let inside = lines.by_ref().map(|(line, _)| line).take_while(|line| line.trim() != FENCE);
            let text = inside.flat_map(|line| [line.strip_prefix(indent).unwrap_or(line), "\n"]).collect();
            let section = section.into();
            let language = language.into();
            page.blocks.push(Block { page: page.path.clone(), line: number, section, language, text });
        }
        page
    }

    pub fn headings(&self) -> impl Iterator<Item = &str> {
        self.prose.lines().filter_map(heading)
    }

    /// What stands between single backticks.
    pub fn code_spans(&self) -> impl Iterator<Item = &str> {
        self.prose.split('`').skip(1).step_by(2)
    }

    /// The target of each link, as it is written.
    pub fn links(&self) -> impl Iterator<Item = &str> {
        self.prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0))
    }
}
