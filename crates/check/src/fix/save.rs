//! Replacing a file's text all at once, in the encoding that it has.

use std::fs::{self, OpenOptions};
use std::io::{self, Read, Write};
use std::path::Path;

use podgate_document::Source;

const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

/// Writes `new` beside the file and renames it into place, so that whenever this process ends the
/// file is wholly old or wholly new.
pub fn save(path: &Path, old: &str, new: &str) -> io::Result<()> {
    let mut metadata = fs::symlink_metadata(path)?;
    let mut path = path.to_path_buf();
    if metadata.is_symlink() {
        metadata = fs::metadata(&path)?;
        path = if metadata.is_file() { path.canonicalize()? } else { path };
    }
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file; pipe it to `podgate check --fix -`"));
    }
    // Renaming needs no leave to write to the file, but a read-only file is not ours to replace.
    let mut bytes = Vec::new();
    OpenOptions::new().read(true).write(true).open(&path)?.read_to_end(&mut bytes)?;
    match Source::decode(&bytes).text() {
        current if current == old => {}
        // It was reached by two paths.
        current if current == new => return Ok(()),
        _ => return Err(io::Error::other("it changed while it was being checked")),
    }
    let marks = |text: &str| text.matches(char::REPLACEMENT_CHARACTER).count();
    if encoded_like(&bytes, old) != bytes || marks(old) != marks(new) {
        return Err(io::Error::other("it has bytes that are not valid text; save it as UTF-8"));
    }

    let folder = path.parent().unwrap_or(Path::new(""));
    let mut fresh =
        tempfile::Builder::new().prefix(".podgate-").suffix(".tmp").tempfile_in(folder)?;
    fresh.write_all(&encoded_like(&bytes, new))?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away; anyone else keeps the group, if they are in it.
        _ = fchown(&fresh, Some(metadata.uid()), Some(metadata.gid()))
            .or_else(|_| fchown(&fresh, None, Some(metadata.gid())));
    }
    fresh.as_file().set_permissions(metadata.permissions())?;
    fresh.persist(&path)?;
    Ok(())
}

/// `text` in the encoding of `original`, the bytes that it was edited from.
fn encoded_like(original: &[u8], text: &str) -> Vec<u8> {
    let units = || std::iter::once(0xfeff).chain(text.encode_utf16());
    match original {
        [0xff, 0xfe, ..] => units().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => units().flat_map(u16::to_be_bytes).collect(),
        _ => {
            // Reading made U+FFFD of what is not UTF-8, such as a Latin-1 comment. Put that back.
            let mut unread = original.utf8_chunks().flat_map(|chunk| {
                let genuine = chunk.valid().matches(char::REPLACEMENT_CHARACTER).map(str::as_bytes);
                genuine.chain([chunk.invalid()]).filter(|bytes| !bytes.is_empty())
            });
            let mut bytes =
                if original.starts_with(UTF8_BOM) { UTF8_BOM.into() } else { Vec::new() };
            for piece in text.split(char::REPLACEMENT_CHARACTER) {
                bytes.extend_from_slice(piece.as_bytes());
                bytes.extend_from_slice(unread.next().unwrap_or_default());
            }
            bytes
        }
    }
}
