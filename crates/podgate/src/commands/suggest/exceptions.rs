//! Narrow exceptions that meet every need, of which none can be spared.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::profile::{Labels, Need, Profile, Values, selects};

/// What an exception waives, in whichever namespace.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Waiver<'a> {
    pub selector: &'a Labels,
    pub rules: BTreeSet<&'a str>,
    /// The one policy that it is for, if it is not for all.
    pub policy: Option<&'a str>,
    pub values: Values,
    /// Where `None` is among them, the pod itself and so every container.
    containers: BTreeSet<Option<&'a str>>,
}

/// A workload, and its needs under the policies that were chosen for it.
pub type Offender<'a> = (&'a Profile, Vec<&'a Need>);

/// The waivers for one namespace's offenders, each with the workloads that rely on it.
pub fn cover<'a>(offenders: &[Offender<'a>]) -> Vec<(Waiver<'a>, Vec<&'a Profile>)> {
    let waivers = candidates(offenders);
    let index = Index::new(&waivers);
    // For each need, its workload and how many waivers meet it; for each waiver, those needs.
    let (mut needs, mut met_by) = (Vec::new(), vec![Vec::new(); waivers.len()]);
    for (profile, own) in offenders {
        let selecting: Vec<_> = index.selecting(&profile.labels).collect();
        for need in own {
            let mut count = 0;
            for &waiver in selecting.iter().filter(|&&waiver| waivers[waiver].meets(profile, need))
            {
                met_by[waiver].push(needs.len());
                count += 1;
            }
            needs.push((*profile, count));
        }
    }
    // The waivers that meet the fewest needs are the first to be spared, which leaves few.
    let mut waivers: Vec<_> = waivers.into_iter().zip(met_by).collect();
    waivers.sort_by_key(|(_, met)| met.len());
    waivers.retain(|(_, met)| {
        let is_spare = met.iter().all(|&need| needs[need].1 > 1);
        met.iter().for_each(|&need| needs[need].1 -= usize::from(is_spare));
        !is_spare
    });
    let users = |met: Vec<usize>| met.into_iter().map(|need| needs[need].0).collect();
    waivers.into_iter().map(|(waiver, met)| (waiver, users(met))).collect()
}

/// One waiver for each selector and policy. Pods without labels can be told apart only by their containers'
/// names, so their containers' needs are kept apart from those of the pod, and by their rules.
fn candidates<'a>(offenders: &[Offender<'a>]) -> Vec<Waiver<'a>> {
    let mut waivers = BTreeMap::new();
    for (profile, needs) in offenders {
        let selector = &profile.selector;
        let is_by_name = |need: &Need| selector.is_empty() && need.container.is_some();
        let by_name = needs.iter().filter(|need| is_by_name(need));
        let rules: BTreeSet<_> = by_name.map(|need| need.rule.as_str()).collect();
        // Kept apart, so that it does not lift the others' limit on images.
        let is_any_image = profile.values.images.contains("*");
        for need in needs {
            let (kind, policy) = (is_by_name(need).then(|| rules.clone()), need.policy.as_deref());
            let key = (selector, kind, policy, is_any_image);
            let waiver = waivers.entry(key).or_insert_with(|| Waiver {
                selector,
                rules: BTreeSet::new(),
                policy,
                values: Values::default(),
                containers: BTreeSet::new(),
            });
            waiver.widen(need);
            waiver.values.extend(&profile.values);
        }
    }
    waivers.into_values().collect()
}

impl<'a> Waiver<'a> {
    /// The containers to name: none, if the pod itself needs the waiver.
    pub fn containers(&self) -> Option<Vec<&'a str>> {
        self.containers.iter().copied().collect()
    }

    fn widen(&mut self, need: &'a Need) {
        self.rules.insert(&need.rule);
        if need.container.is_none() {
            self.containers.clear();
        }
        if !self.containers.contains(&None) {
            self.containers.insert(need.container.as_deref());
        }
    }

    fn meets(&self, profile: &Profile, need: &Need) -> bool {
        let containers: &BTreeSet<Option<&str>> = &self.containers;
        self.rules.contains(need.rule.as_str())
            && self.policy == need.policy.as_deref()
            && self.values.includes(&profile.values)
            && (containers.contains(&None) || containers.contains(&need.container.as_deref()))
    }
}

/// Finds the waivers that select a pod without trying them all: each is filed under its rarest label.
struct Index<'w, 'a> {
    waivers: &'w [Waiver<'a>],
    by_label: HashMap<Option<(&'a String, &'a String)>, Vec<usize>>,
}

impl<'w, 'a> Index<'w, 'a> {
    fn new(waivers: &'w [Waiver<'a>]) -> Self {
        let mut uses = HashMap::<_, usize>::default();
        for label in waivers.iter().flat_map(|waiver| waiver.selector) {
            *uses.entry(label).or_default() += 1;
        }
        let mut by_label = HashMap::<_, Vec<_>>::default();
        for (place, waiver) in waivers.iter().enumerate() {
            let rarest = waiver.selector.iter().min_by_key(|label| uses[label]);
            by_label.entry(rarest).or_default().push(place);
        }
        Self { waivers, by_label }
    }

    fn selecting(&self, labels: &'a Labels) -> impl Iterator<Item = usize> {
        let keys = labels.iter().map(Some).chain([None]);
        let filed = keys.filter_map(|key| self.by_label.get(&key)).flatten().copied();
        filed.filter(move |&place| selects(self.waivers[place].selector, labels))
    }
}
