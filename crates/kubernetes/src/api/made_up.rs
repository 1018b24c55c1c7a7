//! Stand-ins for the values that only a cluster can choose.

/// What podgate puts where a cluster would make up a value.
#[derive(Debug, PartialEq, Eq)]
pub struct MadeUp {
    /// An object's UID.
    pub uid: &'static str,
    /// When it was created.
    pub time: &'static str,
    /// The end of a generated name.
    pub suffix: &'static str,
    /// The hash of a workload's template.
    pub hash: &'static str,
    /// The node of a DaemonSet's pod.
    pub node: &'static str,
    /// When a CronJob was due, in minutes since 1970.
    pub minute: u32,
    /// Which of a workload's pods this is, counted from 0.
    pub index: i64,
}

impl MadeUp {
    /// The values of every prediction that is shown.
    pub const USUAL: Self = Self {
        uid: "00000000-0000-4000-8000-000000000000",
        time: "2000-01-01T00:00:00Z",
        suffix: "xxxxx",
        hash: "xxxxxxxxxx",
        node: "node-xxxxx",
        minute: 15_778_080,
        index: 0,
    };

    /// Other values for all of them. What differs between two predictions was derived from one.
    pub const OTHER: Self = Self {
        uid: "9abcdef1-2345-4678-9abc-def123456789",
        time: "2011-12-13T14:15:16Z",
        suffix: "b2c4d",
        hash: "5f6g7h8j9",
        node: "another.host",
        minute: 22_063_095,
        index: 1,
    };
}
