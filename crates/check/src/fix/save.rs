//! Replacing a file's text all at once, and keeping all else about the file.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use podgate_document::Source;
use podgate_input::paths;
use tempfile::NamedTempFile;

use super::system::{copy_attributes, exchange};

const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

/// A file's new text, written beside it. It is then renamed into place, so that whenever this
/// process ends the file is wholly old or wholly new.
pub struct Replacement {
    path: PathBuf,
    old: Vec<u8>,
    fresh: NamedTempFile,
}

impl Replacement {
    /// For the file at the real path `path`, whose text was `old` when it was judged.
    pub fn prepare(path: PathBuf, old: &str, new: &str) -> io::Result<Self> {
        let metadata = fs::metadata(&path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("not a regular file; pipe it to `podgate check --fix -`"));
        }
        // Root could write to it, and anybody could rename over it.
        if metadata.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let (mut original, mut bytes) =
            (OpenOptions::new().read(true).write(true).open(&path)?, Vec::new());
        original.read_to_end(&mut bytes)?;
        if Source::decode(&bytes).text() != old {
            return Err(changed());
        }
        let marks = |text: &str| text.matches(char::REPLACEMENT_CHARACTER).count();
        if encoded_like(&bytes, old) != bytes || marks(old) != marks(new) {
            return Err(io::Error::other("it has bytes that are not valid text; save it as UTF-8"));
        }

        let mut fresh = tempfile::Builder::new()
            .prefix(".podgate-")
            .suffix(".tmp")
            .tempfile_in(paths::folder_of(&path))?;
        fresh.write_all(&encoded_like(&bytes, new))?;
        copy_access(&original, &metadata, fresh.as_file()).map_err(|error| {
            io::Error::other(format!("its owner and access rights cannot be kept: {error}"))
        })?;
        Ok(Self { path, old: bytes, fresh })
    }

    /// Puts the new text in place, unless somebody has edited the file meanwhile.
    pub fn commit(self) -> io::Result<()> {
        let is_old = |path: &Path| fs::read(path).is_ok_and(|bytes| bytes == self.old);
        if !is_old(&self.path) {
            return Err(changed());
        }
        // A swap keeps what was replaced, so even an edit made in the last instant can be put back.
        if exchange(&self.fresh, &self.path).is_err() {
            return Ok(self.fresh.persist(&self.path).map(drop)?);
        }
        if is_old(self.fresh.path()) {
            return Ok(());
        }
        fs::rename(self.fresh.into_temp_path().keep()?, &self.path).and(Err(changed()))
    }
}

fn changed() -> io::Error {
    io::Error::other("it changed while it was being checked")
}

fn copy_access(from: &File, metadata: &fs::Metadata, to: &File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(to, Some(metadata.uid()), Some(metadata.gid()))?;
    }
    copy_attributes(from, to)?;
    to.set_permissions(metadata.permissions())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_made_while_the_new_text_waits_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("web.yaml");
        fs::write(&path, "old").unwrap();
        let replacement = Replacement::prepare(path.clone(), "old", "fixed").unwrap();
        fs::write(&path, "new").unwrap();

        assert_eq!(replacement.commit().unwrap_err().to_string(), changed().to_string());
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "nothing is left behind");
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn the_file_keeps_its_own_acl_and_attributes_and_gains_none() {
        use rustix::fs::{XattrFlags, getxattr, setxattr};
        // Linux's form of `user::rw-, user:7:rw-, group::---, mask::rw-, other::---`.
        let entries =
            [(1, 6, u32::MAX), (2, 6, 7), (4, 0, u32::MAX), (16, 6, u32::MAX), (32, 0, u32::MAX)];
        let words = entries.iter().flat_map(|&(tag, rights, id)| [tag | rights << 16, id]);
        let acl: Vec<u8> = [2].into_iter().chain(words).flat_map(u32::to_le_bytes).collect();
        let folder = tempfile::tempdir().unwrap();
        let [own, plain] = ["own.yaml", "plain.yaml"].map(|name| folder.path().join(name));
        let set = |path: &Path, name, value: &[u8]| {
            setxattr(path, name, value, XattrFlags::empty()).unwrap()
        };
        let get = |path: &Path, name| {
            let mut value = [0; 256];
            getxattr(path, name, &mut value[..]).ok().map(|size| value[..size].to_vec())
        };
        [&own, &plain].iter().for_each(|path| fs::write(path, "old").unwrap());
        set(&own, "system.posix_acl_access", &acl);
        set(&own, "user.origin", b"shop");
        set(folder.path(), "system.posix_acl_default", &acl);

        for path in [&own, &plain] {
            Replacement::prepare(path.clone(), "old", "new").unwrap().commit().unwrap();
            assert_eq!(fs::read_to_string(path).unwrap(), "new");
        }
        assert_eq!(get(&own, "system.posix_acl_access"), Some(acl));
        assert_eq!(get(&own, "user.origin"), Some(b"shop".into()));
        assert_eq!(get(&plain, "system.posix_acl_access"), None);
    }
}
