//! A plotters backend that collects a drawing as compact SVG paths.
//!
//! plotters' own SVG backend writes some 90 bytes for each shape and fixes the text's size and
//! colour. A report has thousands of charts, which stretch to the page and follow its theme.

use std::convert::Infallible;

use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
};

type Drawn = Result<(), DrawingErrorKind<Infallible>>;

#[derive(Default)]
pub struct Drawing {
    /// In the order in which they were drawn.
    pub paths: Vec<Path>,
    /// Each with its place on the horizontal axis.
    pub labels: Vec<(i32, String)>,
}

/// Consecutive shapes of one style, made of horizontal and vertical edges.
pub struct Path {
    pub rgb: u32,
    /// `None` for a filled shape.
    pub stroke_width: Option<u32>,
    pub data: String,
    pen: BackendCoord,
}

pub struct Backend<'a> {
    pub drawing: &'a mut Drawing,
    pub size: (u32, u32),
}

impl Backend<'_> {
    fn trace(
        &mut self,
        points: impl IntoIterator<Item = BackendCoord>,
        colour: BackendColor,
        stroke_width: Option<u32>,
    ) -> Drawn {
        let mut points = points.into_iter().peekable();
        let Some(start) = points.next().filter(|_| colour.alpha > 0.0) else { return Ok(()) };
        let rgb = u32::from_be_bytes([0, colour.rgb.0, colour.rgb.1, colour.rgb.2]);
        let paths = &mut self.drawing.paths;
        if paths.last().is_none_or(|last| (last.rgb, last.stroke_width) != (rgb, stroke_width)) {
            paths.push(Path { rgb, stroke_width, data: String::new(), pen: (0, 0) });
        }
        let Some(Path { data, pen, .. }) = paths.last_mut() else { return Ok(()) };
        let (right, down) = (start.0 - pen.0, start.1 - pen.1);
        let mut digits = itoa::Buffer::new();
        data.extend(["m", digits.format(right), if down < 0 { "" } else { " " }]);
        *data += digits.format(down);
        *pen = start;
        while let Some(point) = points.next() {
            // Neighbouring bars of one height share an edge.
            if point == *pen
                || points.peek().is_some_and(|next| pen.1 == point.1 && point.1 == next.1)
            {
                continue;
            }
            let is_level = point.1 == pen.1;
            data.push(if is_level { 'h' } else { 'v' });
            *data += digits.format(if is_level { point.0 - pen.0 } else { point.1 - pen.1 });
            *pen = point;
        }
        Ok(())
    }
}

impl DrawingBackend for Backend<'_> {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        self.size
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, colour: BackendColor) -> Drawn {
        self.trace([(x, y), (x + 1, y)], colour, Some(1))
    }

    fn draw_line<S: BackendStyle>(
        &mut self,
        from: BackendCoord,
        to: BackendCoord,
        style: &S,
    ) -> Drawn {
        self.draw_path([from, to], style)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Drawn {
        self.trace(path, style.color(), Some(style.stroke_width()))
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        corners: I,
        style: &S,
    ) -> Drawn {
        self.trace(corners, style.color(), None)
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, _: &S, (x, _): BackendCoord) -> Drawn {
        self.drawing.labels.push((x, text.to_owned()));
        Ok(())
    }

    fn estimate_text_size<S: BackendTextStyle>(
        &self,
        _: &str,
        _: &S,
    ) -> Result<(u32, u32), DrawingErrorKind<Infallible>> {
        Ok((0, 0))
    }
}
