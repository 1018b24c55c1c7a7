//! The file operations that the standard library lacks.

pub use imp::{copy_attributes, exchange};

#[cfg(any(target_os = "linux", target_os = "macos"))]
mod imp {
    use std::collections::BTreeMap;
    use std::fs::File;
    use std::io;
    use std::path::Path;

    use rustix::fs::{self, CWD, RenameFlags, XattrFlags};
    use rustix::io::Errno;
    use tempfile::NamedTempFile;

    /// Gives `to` exactly the extended attributes of `from`. Linux keeps ACLs among those.
    pub fn copy_attributes(from: &File, to: &File) -> io::Result<()> {
        let (wanted, inherited) = (attributes(from)?, attributes(to)?);
        for name in inherited.keys().filter(|name| !wanted.contains_key(*name)) {
            fs::fremovexattr(to, &name[..])?;
        }
        for (name, value) in
            wanted.iter().filter(|(name, value)| inherited.get(*name) != Some(value))
        {
            fs::fsetxattr(to, &name[..], value, XattrFlags::empty())?;
        }
        Ok(())
    }

    fn attributes(file: &File) -> io::Result<BTreeMap<Vec<u8>, Vec<u8>>> {
        let mut names = match fs::flistxattr_query(file) {
            Ok(0) | Err(Errno::NOTSUP) => return Ok(BTreeMap::new()),
            size => vec![0; size?],
        };
        let size = fs::flistxattr(file, &mut names[..])?;
        let read = |name: &[u8]| {
            let mut value = vec![0; fs::fgetxattr_query(file, name)?];
            let size = fs::fgetxattr(file, name, &mut value[..])?;
            Ok((name.into(), value[..size].into()))
        };
        names[..size].split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(read).collect()
    }

    /// Swaps the two files' names in one step.
    pub fn exchange(fresh: &NamedTempFile, path: &Path) -> io::Result<()> {
        // This starts the writing to disk, so that a power cut leaves no empty file. A plain
        // rename does that by itself.
        #[cfg(target_os = "linux")]
        fs::fadvise(fresh, 0, None, fs::Advice::DontNeed)?;
        Ok(fs::renameat_with(CWD, fresh.path(), CWD, path, RenameFlags::EXCHANGE)?)
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
mod imp {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn copy_attributes(_: &File, _: &File) -> io::Result<()> {
        Ok(())
    }

    pub fn exchange(_: &tempfile::NamedTempFile, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
