//! Lists and strings that count against the limits as they grow.

use std::fmt::{self, Write};

use super::Runtime;
use crate::error::{Error, Limit, Result};

impl<'a> Runtime<'a> {
    pub(crate) fn buffer<T>(&self) -> Buffer<'_, 'a, T> {
        Buffer { runtime: self, items: bumpalo::collections::Vec::new_in(self.arena) }
    }

    pub(crate) fn text(&self) -> Text<'_, 'a> {
        Text {
            runtime: self,
            text: bumpalo::collections::String::new_in(self.arena),
            stopped: None,
        }
    }
}

/// A growing slice in the arena, metered.
pub(crate) struct Buffer<'r, 'a, T> {
    runtime: &'r Runtime<'a>,
    items: bumpalo::collections::Vec<'a, T>,
}

impl<'a, T> Buffer<'_, 'a, T> {
    pub fn push(&mut self, item: T) -> Result<'a, ()> {
        self.runtime.reserve(size_of::<T>())?;
        self.items.push(item);
        Ok(())
    }

    pub fn as_slice(&self) -> &[T] {
        &self.items
    }

    pub fn finish(self) -> &'a mut [T] {
        self.items.into_bump_slice_mut()
    }
}

/// A growing string in the arena, metered.
pub(crate) struct Text<'r, 'a> {
    runtime: &'r Runtime<'a>,
    text: bumpalo::collections::String<'a>,
    /// Why a write failed, which `fmt::Error` cannot say.
    stopped: Option<Error<'a>>,
}

impl<'a> Text<'_, 'a> {
    pub fn push(&mut self, piece: &str) -> Result<'a, ()> {
        self.runtime.step(1)?;
        self.runtime.reserve(piece.len())?;
        self.text.push_str(piece);
        Ok(())
    }

    pub fn print(&mut self, value: impl fmt::Display) -> Result<'a, ()> {
        write!(self, "{value}").map_err(|_| self.stopped.unwrap_or(Error::Exceeded(Limit::Memory)))
    }

    pub fn finish(self) -> &'a str {
        self.text.into_bump_str()
    }
}

impl Write for Text<'_, '_> {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.stopped = self.push(piece).err();
        self.stopped.map_or(Ok(()), |_| Err(fmt::Error))
    }
}
