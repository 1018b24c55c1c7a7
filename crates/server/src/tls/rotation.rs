//! Replacing the CA in three steps, so that the API server trusts whatever any replica serves:
//! publish the new CA beside the old, serve its certificate, then drop the old CA.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::identity::Identity;

/// What the Secret holds.
#[derive(Clone)]
pub struct Keyring {
    /// The CAs for the API server to trust, as PEM.
    pub bundle: String,
    pub serving: Identity,
    pub next: Option<Identity>,
}

#[derive(Clone, Debug)]
pub struct Rotation {
    pub names: Vec<String>,
    pub lifetime: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// There is nothing that works, and so nothing to overlap with.
    Create,
    Publish,
    Switch,
    Retire,
}

#[derive(Clone, Copy)]
pub struct Circumstances {
    pub now: Timestamp,
    pub is_requested: bool,
    /// Whether the keyring has been stored, and its bundle published, for the whole overlap.
    pub is_settled: bool,
}

impl Rotation {
    /// The step that is due, and the keyring after it.
    pub fn advance(
        &self,
        keyring: Option<&Keyring>,
        Circumstances { now, is_requested, is_settled }: Circumstances,
    ) -> Result<Option<(Step, Keyring)>> {
        let make = || Identity::with_new_ca(&self.names, now, self.lifetime);
        let alone =
            |serving: Identity| Keyring { bundle: serving.ca().into(), serving, next: None };
        let Some(Keyring { bundle, serving, next }) =
            keyring.filter(|keyring| keyring.serving.expires > now).cloned()
        else {
            return Ok(Some((Step::Create, alone(make()?))));
        };
        let is_due = serving.expires.duration_since(now).unsigned_abs() < self.lifetime / 3
            || !self.names.iter().all(|name| serving.is_for(name));
        Ok(match next {
            Some(serving) => {
                is_settled.then_some((Step::Switch, Keyring { bundle, serving, next: None }))
            }
            None if is_due || is_requested => {
                let next = make()?;
                let bundle = bundle + next.ca();
                Some((Step::Publish, Keyring { bundle, serving, next: Some(next) }))
            }
            None if is_settled && bundle != serving.ca() => Some((Step::Retire, alone(serving))),
            None => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: Duration = Duration::from_secs(86_400);

    fn rotation(name: &str) -> Rotation {
        Rotation { names: vec![name.into()], lifetime: DAY * 90 }
    }

    fn on_day(day: u32, is_settled: bool) -> Circumstances {
        let now = "2030-01-01T00:00:00Z".parse::<Timestamp>().unwrap() + DAY * day;
        Circumstances { now, is_requested: false, is_settled }
    }

    #[test]
    fn each_step_waits_and_keeps_both_certificates_trusted() {
        let rotation = rotation("a.svc");
        let mut keyring = rotation.advance(None, on_day(0, false)).unwrap().unwrap().1;
        let first = keyring.serving.clone();
        for (day, is_settled, expected) in [
            (59, true, None),
            (61, true, Some(Step::Publish)),
            (61, false, None),
            (61, true, Some(Step::Switch)),
            (61, false, None),
            (61, true, Some(Step::Retire)),
            (61, true, None),
        ] {
            let advanced = rotation.advance(Some(&keyring), on_day(day, is_settled)).unwrap();
            assert_eq!(advanced.as_ref().map(|(step, _)| *step), expected);
            if let Some((_, new)) = advanced {
                assert!(new.bundle.contains(keyring.serving.ca()));
                assert!(keyring.bundle.contains(new.serving.ca()));
                keyring = new;
            }
        }
        assert!(!keyring.bundle.contains(first.ca()));
    }

    #[test]
    fn a_new_name_starts_a_rotation_and_an_expired_certificate_is_replaced_at_once() {
        let keyring = rotation("a.svc").advance(None, on_day(0, false)).unwrap().unwrap().1;
        let step = |name, day| rotation(name).advance(Some(&keyring), on_day(day, false)).unwrap();
        assert_eq!(step("b.svc", 1).unwrap().0, Step::Publish);
        assert_eq!(step("a.svc", 91).unwrap().0, Step::Create);
    }
}
