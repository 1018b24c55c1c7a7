//! Gives a large request's memory back to the system as soon as it is freed.
//!
//! Left alone, glibc keeps what each thread once needed. A stream of large requests would then hold
//! several times what they use, and a container would be killed for it.
#![allow(unsafe_code, reason = "glibc has no other way to be told")]

/// Call it before any other thread starts.
pub fn keep_little() {
    // SAFETY: `mallopt` takes two integers, and no other thread is allocating.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 256 << 10);
        // Usual requests come and go within this, with no system call.
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
    }
}

/// Also gives back the pages that many small blocks have left free.
pub fn give_back() {
    // SAFETY: `malloc_trim` touches only free memory, under the allocator's own locks.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
