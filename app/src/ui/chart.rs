//! Plotters charts as inline SVG that follows the page's theme.
//!
//! Plotters knows only RGB, so each [`Ink`] draws as a placeholder colour, which is then swapped for
//! its CSS variable. Plotters escapes the text that it draws, quotes included, so users' text can
//! be neither markup nor a placeholder.

use plotters::{
    coord::Shift,
    drawing::DrawingAreaErrorKind,
    prelude::{DrawingArea, IntoDrawingArea, IntoFont, RGBColor, SVGBackend, TextStyle},
    style::text_anchor::{HPos, Pos, VPos},
};
use scoring::Signal;

pub type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// A colour of `style/tokens.css`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ink {
    Text,
    Muted,
    Line,
    Surface,
    Accent,
    Up,
    Down,
    View,
    Like,
    Cart,
    Order,
    /// One of eight, for a shop's own signals.
    Own(u8),
}

/// In the order of [`Ink`].
const VARIABLES: [&str; 19] = [
    "text",
    "muted",
    "line-strong",
    "surface",
    "accent",
    "up",
    "down",
    "view",
    "like",
    "cart",
    "order",
    "own-0",
    "own-1",
    "own-2",
    "own-3",
    "own-4",
    "own-5",
    "own-6",
    "own-7",
];

impl Ink {
    pub fn of(signal: Signal) -> Self {
        match signal {
            Signal::View => Self::View,
            Signal::Like => Self::Like,
            Signal::Cart => Self::Cart,
            Signal::Order => Self::Order,
            // By its name, so that it keeps its colour whatever other signals come and go.
            Signal::Own(name) => Self::Own(name.name().bytes().fold(0, u8::wrapping_add) % 8),
        }
    }

    fn place(self) -> u8 {
        match self {
            Self::Text => 0,
            Self::Muted => 1,
            Self::Line => 2,
            Self::Surface => 3,
            Self::Accent => 4,
            Self::Up => 5,
            Self::Down => 6,
            Self::View => 7,
            Self::Like => 8,
            Self::Cart => 9,
            Self::Order => 10,
            Self::Own(number) => 11 + number,
        }
    }

    /// The name of its CSS variable.
    pub fn variable(self) -> &'static str {
        VARIABLES[usize::from(self.place())]
    }

    pub fn color(self) -> RGBColor {
        RGBColor(1, 2, self.place())
    }

    /// Text of the charts' one size, centred on its line.
    pub fn text(self, align: HPos) -> TextStyle<'static> {
        ("sans-serif", 15).into_font().color(&self.color()).pos(Pos::new(align, VPos::Center))
    }
}

/// Draws a chart of `size` pixels, which the page scales to its width.
pub fn svg(size: (u32, u32), draw: impl FnOnce(&Canvas) -> Drawn) -> String {
    let mut svg = String::new();
    let drawn = draw(&SVGBackend::with_string(&mut svg, size).into_drawing_area());
    if drawn.is_err() {
        return "This chart could not be drawn.".to_owned();
    }
    VARIABLES.iter().enumerate().fold(svg, |svg, (ink, variable)| {
        svg.replace(&format!("=\"#0102{ink:02X}\""), &format!("=\"var(--{variable})\""))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_become_variables_and_text_stays_text() {
        let svg = svg((100, 100), |canvas| {
            canvas.draw_text("<img src=\"#010200\">&", &Ink::Order.text(HPos::Left), (0, 0))
        });
        assert!(svg.contains("fill=\"var(--order)\""), "{svg}");
        assert!(svg.contains("&lt;img src=&quot;#010200&quot;&gt;&amp;"), "{svg}");
        assert!(svg.trim_end().ends_with("</svg>"), "{svg}");
    }
}
