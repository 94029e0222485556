//! Puts the page's code and data into one file.

use std::io::{self, Write};

use base64::prelude::*;
use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use serde_json::{Map, json};

/// Near the start of every page.
pub const SIGNATURE: &str = r#"<meta name="generator" content="partitur view""#;

const TEMPLATE: &str = include_str!("../../page/index.html");
const STYLE: &str = include_str!("../../page/style.css");
/// A section is packed in pieces of this many bytes, so that all cores can help.
const PIECE: usize = 1 << 18;
const SLOT: &str = "<!-- content -->";

macro_rules! modules {
    ($($path:literal)*) => {
        &[$((concat!("page/", $path), include_str!(concat!("../../page/src/", $path)))),*]
    };
}

/// An import map gives each its name, so they need no bundler.
const MODULES: &[(&str, &str)] = modules! {
    "colors.js" "data.js" "format.js" "help.js" "inspector.js" "main.js" "parts/costs.js"
    "parts/dom.js" "parts/grid.js" "parts/surface.js" "parts/table.js" "parts/tooltip.js"
    "paths.js" "search.js" "spread.js" "state.js" "timeline/arrows.js" "timeline/axis.js"
    "timeline/critical.js" "timeline/curves.js" "timeline/detail.js" "timeline/gestures.js" "timeline/lanes.js"
    "timeline/paint.js" "timeline/preview.js" "timeline/probe.js" "timeline/rows.js"
    "timeline/strip.js" "timeline/view.js" "timeline/viewport.js" "views/calls.js"
    "views/communication.js" "views/counters.js" "views/files.js" "views/flame.js" "views/heat.js"
    "views/overview.js"
};

/// JSON, and the lists of numbers that would be slow as JSON.
#[derive(Default)]
pub struct Sections {
    pub data: Vec<u8>,
    pub spread: Vec<u8>,
    pub lanes: Vec<u8>,
    pub curves: Vec<u8>,
    pub arrows: Vec<u8>,
}

/// All data goes in as base 64, so no text of the user's is ever seen by the HTML parser.
pub fn assemble(sections: &Sections) -> io::Result<Vec<u8>> {
    let named = [
        ("data", &sections.data),
        ("spread", &sections.spread),
        ("lanes", &sections.lanes),
        ("curves", &sections.curves),
        ("arrows", &sections.arrows),
    ];
    let packed = named
        .par_iter()
        .map(|(_, bytes)| bytes.par_chunks(PIECE).map(pack).collect());
    let packed: Vec<Vec<_>> = packed.collect::<io::Result<_>>()?;
    let address = |code| {
        format!(
            "data:text/javascript;base64,{}",
            BASE64_STANDARD.encode(code)
        )
    };
    let imports = MODULES
        .iter()
        .map(|&(name, code)| (name.into(), address(code).into()));
    let map = json!({"imports": imports.collect::<Map<_, _>>()});

    let (before, after) = TEMPLATE.split_once(SLOT).expect("the template has it");
    let size: usize = packed.iter().flatten().map(String::len).sum();
    let mut page = Vec::with_capacity(size + (1 << 20));
    writeln!(page, "{before}<style>\n{STYLE}</style>")?;
    writeln!(page, r#"<script type="importmap">{map}</script>"#)?;
    for ((name, _), pieces) in named.iter().zip(packed) {
        write!(page, r#"<script type="text/plain" id="section-{name}">"#)?;
        for piece in pieces {
            writeln!(page, "{piece}")?;
        }
        writeln!(page, "</script>")?;
    }
    page.extend(after.as_bytes());
    Ok(page)
}

fn pack(bytes: &[u8]) -> io::Result<String> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::new(2));
    gzip.write_all(bytes)?;
    Ok(BASE64_STANDARD.encode(gzip.finish()?))
}
