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
}

/// In the order of [`Ink`].
const VARIABLES: [&str; 11] = [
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
];

impl Ink {
    pub fn of(signal: scoring::Signal) -> Self {
        [Self::View, Self::Like, Self::Cart, Self::Order][signal as usize]
    }

    /// The name of its CSS variable.
    pub fn variable(self) -> &'static str {
        VARIABLES[self as usize]
    }

    pub fn color(self) -> RGBColor {
        RGBColor(1, 2, self as u8)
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
