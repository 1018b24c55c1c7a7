//! The `WWW-Authenticate` header, by which a registry says how to sign in.

use http_auth::ChallengeParser;

#[derive(Debug, PartialEq, Eq)]
pub enum Challenge {
    Basic,
    Bearer { realm: String, service: Option<String>, scope: Option<String> },
}

impl Challenge {
    /// Of all that these headers offer, a token if that is possible.
    pub fn best<'h>(headers: impl Iterator<Item = &'h str>) -> Option<Self> {
        let offers: Vec<_> =
            headers.flat_map(|header| ChallengeParser::new(header).map_while(Result::ok)).collect();
        let offered = |name| offers.iter().find(|offer| offer.scheme.eq_ignore_ascii_case(name));
        let bearer = offered("bearer").and_then(|offer| {
            let get = |name| {
                let found = offer.params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
                found.map(|(_, value)| value.to_unescaped())
            };
            Some(Self::Bearer {
                realm: get("realm")?,
                service: get("service"),
                scope: get("scope"),
            })
        });
        bearer.or(offered("basic").map(|_| Self::Basic))
    }
}

#[cfg(test)]
mod tests {
    use super::Challenge;

    #[test]
    fn a_token_is_preferred_and_quoted_commas_stay() {
        let header = r#"Basic realm="a, \"b\"", bearer Realm = "https://t.example/?a=b",service=r, scope="repository:x:pull,push""#;
        let expected = Challenge::Bearer {
            realm: "https://t.example/?a=b".into(),
            service: Some("r".into()),
            scope: Some("repository:x:pull,push".into()),
        };
        assert_eq!(Challenge::best([header].into_iter()), Some(expected));
    }

    #[test]
    fn an_unusable_offer_is_passed_over() {
        assert_eq!(Challenge::best(["Bearer", "BASIC"].into_iter()), Some(Challenge::Basic));
        assert_eq!(Challenge::best(["Negotiate", "=,\"", ""].into_iter()), None);
    }
}
