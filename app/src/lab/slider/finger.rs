//! Tells a finger that slides a slider from one that scrolls past it. A browser moves the thumb to
//! where a finger lands, before it knows which.

use leptos::ev::PointerEvent;

/// A finger has chosen its direction after this many pixels.
const SLACK: f64 = 6.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Finger {
    Absent,
    Landed { x: f64, y: f64 },
    Sliding,
    Scrolling,
}

impl Finger {
    pub fn landed(event: &PointerEvent) -> Self {
        let (x, y) = position(event);
        if event.pointer_type() == "touch" { Self::Landed { x, y } } else { Self::Absent }
    }

    pub fn follow(&mut self, event: &PointerEvent) {
        let Self::Landed { x, y } = *self else { return };
        let now = position(event);
        let (across, down) = ((now.0 - x).abs(), (now.1 - y).abs());
        if across.max(down) >= SLACK {
            *self = if across > down { Self::Sliding } else { Self::Scrolling };
        }
    }

    pub fn may_slide(self) -> bool {
        matches!(self, Self::Absent | Self::Sliding)
    }
}

fn position(event: &PointerEvent) -> (f64, f64) {
    (event.client_x().into(), event.client_y().into())
}
