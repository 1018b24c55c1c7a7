//! Gives a large request's memory back to the system as soon as it is freed.
//!
//! Left alone, glibc learns from each large block to keep more, for each thread. A stream of large
//! requests would then hold several times what they use, and a container would be killed for it.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "glibc has no other way to be told")]
pub fn return_large_blocks() {
    // SAFETY: `mallopt` takes two integers, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 256 << 10);
        // Usual requests come and go within this, with no system call.
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn return_large_blocks() {}
